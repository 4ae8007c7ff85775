package toolchain

// ForNpm returns the view for a sandbox that has an image and no project, and
// installs packages as the operator's npm would.
func ForNpm(env []string) View {
	f := newFinder(Options{Env: env, Project: "/nonexistent", Image: true, Online: true})
	f.npmRegistries()
	return View{Home: f.home, Env: f.environment(), Registries: f.registries, Notices: f.notices}
}
