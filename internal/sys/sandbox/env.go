package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// The variables that commands inherit, besides LC_*. Caches (GOPATH, CARGO_HOME)
// are absent on purpose: each box has its own under its HOME.
var (
	general = strings.Fields(`PATH LANG LANGUAGE TZ CI
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy`)
	certificates = strings.Fields(`SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO
		NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE PIP_CERT CARGO_HTTP_CAINFO npm_config_cafile NPM_CONFIG_CAFILE`)
	toolchains = strings.Fields(`GOROOT GOFLAGS GOTOOLCHAIN CGO_ENABLED JAVA_HOME MAVEN_HOME GRADLE_HOME ANDROID_HOME
		DOTNET_ROOT PYENV_ROOT PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME RUSTUP_TOOLCHAIN RBENV_ROOT
		NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR LD_LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR`)
	mirrors = strings.Fields(`GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE
		PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_TRUSTED_HOST UV_INDEX_URL UV_DEFAULT_INDEX
		npm_config_registry NPM_CONFIG_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY RUSTUP_DIST_SERVER`)
	allowed = slices.Concat(general, certificates, toolchains, mirrors)
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// urlLogin matches a URL with a user or token in it, which makes it a secret.
var urlLogin = regexp.MustCompile(`://[^/\s]*@`)

// inherited returns the part of looptick's environment that commands may see.
func inherited() map[string]string {
	env := map[string]string{}
	if home, err := os.UserHomeDir(); err == nil {
		// rustup looks under HOME by default, and the box has another.
		env["RUSTUP_HOME"] = filepath.Join(home, ".rustup")
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains(mirrors, name) && urlLogin.MatchString(value) {
			continue
		}
		if slices.Contains(allowed, name) || strings.HasPrefix(name, "LC_") {
			env[name] = value
		}
	}
	return env
}

func (b *Box) ownEnv() []string {
	const email = "looptick@looptick.invalid"
	return []string{
		"HOME=" + b.Home(), "TMPDIR=" + b.Temp(), "USER=" + b.userName(), "LOGNAME=" + b.userName(), "TERM=dumb",
		"GIT_AUTHOR_NAME=looptick", "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=looptick", "GIT_COMMITTER_EMAIL=" + email,
	}
}

// environment returns a command's variables, without inherited paths that the command cannot open, such as those of a
// container's host. It must be called as the command's user, in its namespaces.
func (p plan) environment() map[string]string {
	env := map[string]string{"PATH": defaultPath}
	for name, value := range p.Inherited {
		if name == "PATH" || filepath.IsAbs(value) {
			value = strings.Join(slices.DeleteFunc(filepath.SplitList(value), unusable), ":")
		}
		if value != "" {
			env[name] = value
		}
	}
	for _, entry := range p.Env {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

func unusable(path string) bool {
	if !filepath.IsAbs(path) {
		return true // it would point into the checkout
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	closeAll(f)
	return err != nil
}

func entries(env map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// Toolchains describes the settings and the programs, among those named, that commands inherit. The description changes
// when a program is replaced, but not when a version manager's shim picks another.
func Toolchains(programs []string) (facts []string) {
	env := inherited()
	for _, name := range slices.Concat(toolchains, mirrors) {
		if value := os.Getenv(name); value == env[name] {
			facts = append(facts, value)
		}
	}
	for _, name := range programs {
		for _, file := range resolve(lookUp(name, env["PATH"])) {
			if info, err := os.Stat(file); err == nil {
				facts = append(facts, fmt.Sprint(file, " ", info.Size()))
			}
		}
	}
	return facts
}
