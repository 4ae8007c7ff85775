package guest

// Play plays no role on macOS: containers run the Linux build that this one carries.
func Play([]string) (code int, played bool) { return 0, false }
