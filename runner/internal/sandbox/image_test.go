package sandbox

import "testing"

func TestImageIdentity(t *testing.T) {
	amd, arm := Image{ID: "a", System: "linux", Architecture: "amd64"}, Image{ID: "a", System: "linux", Architecture: "arm64"}
	other := amd
	other.ID = "b"
	if amd.Identity() == arm.Identity() || amd.Identity() == other.Identity() {
		t.Error("two images have one identity")
	}
	docker, bubblewrap := Image{ID: "a", Host: true, Architecture: "amd64"}, Image{ID: "b", Host: true}
	if docker.Identity() != bubblewrap.Identity() || docker.Identity() == amd.Identity() {
		t.Error("the host's image has not one identity of its own")
	}
}
