package engine

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/looptick/looptick/internal/core/loop"
)

// ThisProcess returns this process as the holder of a lease.
func ThisProcess() loop.Holder {
	host, _ := os.Hostname()
	birth, _ := startTime(os.Getpid())
	return loop.Holder{Host: host, PID: os.Getpid(), Birth: birth}
}

// ProcessAlive reports whether a holder may still be running. For a holder that is no process on this host it returns
// true, and the lease's deadline decides.
func ProcessAlive(h loop.Holder) bool {
	if host, _ := os.Hostname(); h.PID == 0 || h.Host != host {
		return true
	}
	if errors.Is(syscall.Kill(h.PID, 0), syscall.ESRCH) {
		return false
	}
	birth, zombie := startTime(h.PID)
	return !zombie && (birth == "" || birth == h.Birth)
}

// startTime returns when a process started, if /proc says.
func startTime(pid int) (birth string, zombie bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The program's name comes before these fields, and may hold anything.
	fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
	const state, startTime = 0, 19
	if len(fields) <= startTime {
		return "", false
	}
	return fields[startTime], fields[state] == "Z"
}
