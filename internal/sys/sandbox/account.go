package sandbox

import (
	"hash/crc32"
	"os"
	"os/user"
	"strconv"
)

// account is the ordinary user that a box runs as. The zero value stands for
// looptick's own user.
type account struct{ UID, GID int }

func (a account) separate() bool { return a.UID != 0 }

type idRange struct{ from, to int }

func (r idRange) empty() bool { return r.from == r.to }

// usableIDs returns a range of ids that this process can chown to, which it tests on probe. The first range fits in a
// tar header; the second suits a container that has only 65,536 ids.
func usableIDs(probe *os.File) idRange {
	if os.Geteuid() != 0 {
		return idRange{}
	}
	for _, r := range []idRange{{1_000_000, 2_000_000}, {20_000, 60_000}} {
		if probe.Chown(r.to-1, r.to-1) == nil && probe.Chown(0, 0) == nil {
			return r
		}
	}
	return idRange{}
}

// accountFor returns the named account, or else an unused id that no other site is likely to have.
func (s *Site) accountFor(name string) account {
	if s.ids.empty() {
		return account{}
	}
	if u, err := user.Lookup(name); err == nil {
		uid, _ := strconv.Atoi(u.Uid)
		gid, _ := strconv.Atoi(u.Gid)
		if a := (account{uid, gid}); uid != 0 && gid != 0 && !s.taken(a) {
			return a
		}
	}
	for n := int(crc32.ChecksumIEEE([]byte(s.root+name)) >> 1); ; n++ {
		id := s.ids.from + n%(s.ids.to-s.ids.from)
		_, noUser := user.LookupId(strconv.Itoa(id))
		_, noGroup := user.LookupGroupId(strconv.Itoa(id))
		if a := (account{id, id}); noUser != nil && noGroup != nil && !s.taken(a) {
			return a
		}
	}
}

func (s *Site) taken(a account) bool {
	for _, b := range s.boxes {
		if b.account.UID == a.UID || b.account.GID == a.GID {
			return true
		}
	}
	return false
}
