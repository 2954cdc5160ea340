package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// DockerSockets returns where a container engine usually listens, and the socket
// that DOCKER_HOST names, for Options.Hide. Whoever reaches one controls the host.
func DockerSockets(environ []string) []string {
	sockets := []string{"/var/run/docker.sock", "/run/docker.sock", "/run/containerd/containerd.sock", "/run/podman/podman.sock"}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case value == "":
		case name == "DOCKER_HOST" || name == "CONTAINER_HOST":
			if path, ok := strings.CutPrefix(value, "unix://"); ok {
				sockets = append(sockets, path)
			}
		case name == "XDG_RUNTIME_DIR":
			sockets = append(sockets, filepath.Join(value, "docker.sock"), filepath.Join(value, "podman/podman.sock"))
		case name == "HOME":
			sockets = append(sockets, filepath.Join(value, ".docker/run/docker.sock"), filepath.Join(value, ".docker/desktop/docker.sock"))
		}
	}
	return sockets
}

// serviceManagerSockets returns the sockets through which a command of our own
// user could have systemd start a process outside the sandbox.
func serviceManagerSockets() []string {
	dir := fmt.Sprintf("/run/user/%d", os.Geteuid())
	return []string{dir + "/bus", dir + "/systemd"}
}
