package risk

// InstallCommand returns the command that brings the host's packages into step
// after the lockfile at this path has changed. It is for the lockfile's folder,
// and is to be shown, never run.
func InstallCommand(name string) (string, bool) {
	command := installCommand(baseName(name))
	return command, command != ""
}

func installCommand(base string) string {
	switch base {
	case "package-lock.json", "npm-shrinkwrap.json":
		return "npm ci"
	case "yarn.lock":
		return "yarn install"
	case "pnpm-lock.yaml":
		return "pnpm install"
	case "bun.lock", "bun.lockb":
		return "bun install"
	case "deno.lock":
		return "deno install"
	case "go.sum", "go.work.sum":
		return "go mod download"
	case "cargo.lock":
		return "cargo fetch"
	case "uv.lock":
		return "uv sync"
	case "poetry.lock":
		return "poetry install"
	case "pdm.lock":
		return "pdm sync"
	case "pipfile.lock":
		return "pipenv sync"
	case "requirements.txt":
		return "pip install -r requirements.txt"
	case "pixi.lock":
		return "pixi install"
	case "gemfile.lock":
		return "bundle install"
	case "composer.lock":
		return "composer install"
	case "mix.lock":
		return "mix deps.get"
	case "pubspec.lock":
		return "dart pub get"
	case "podfile.lock":
		return "pod install"
	case "package.resolved":
		return "swift package resolve"
	case "packages.lock.json":
		return "dotnet restore"
	case ".terraform.lock.hcl":
		return "terraform init"
	}
	return ""
}
