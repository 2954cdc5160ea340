package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// An envFile is a new file that only its owner can read, with room for the credentials.
type envFile struct{ file *os.File }

func reserve(path string) (envFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return envFile{}, fmt.Errorf("%s exists, and may hold another App's key; move it, or choose another file with --out", path)
	} else if err != nil {
		return envFile{}, fmt.Errorf("%w; choose a file that you can create with --out", err)
	}
	f := envFile{file}
	if err := f.prove(); err != nil {
		return envFile{}, errors.Join(fmt.Errorf("%w; choose another place with --out", err), f.discard())
	}
	return f, nil
}

func (f envFile) prove() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("the file system lets others read %s", f.file.Name())
	}
	// A full disk has to show now. The credentials take about 2 KB.
	if _, err := f.file.WriteString(strings.Repeat("\n", 8<<10)); err != nil {
		return err
	}
	return f.file.Sync()
}

func (f envFile) discard() error {
	return errors.Join(f.file.Close(), os.Remove(f.file.Name()))
}

func (f envFile) save(o Options, c credentials) error {
	key := strings.NewReplacer("\r", "", "\n", `\n`).Replace(c.Key)
	text := fmt.Sprintf("LOOPTICK_APP_ID=%d\nLOOPTICK_PRIVATE_KEY=%s\nLOOPTICK_WEBHOOK_SECRET=%s\n", c.ID, Quote(key), Quote(c.Secret))
	if o.ServerURL != ghapi.PublicServer {
		text += fmt.Sprintf("GITHUB_SERVER_URL=%s\nGITHUB_API_URL=%s\n", Quote(o.ServerURL), Quote(o.APIURL))
	}
	_, err := f.file.WriteAt([]byte(text), 0)
	return errors.Join(err, f.file.Truncate(int64(len(text))), f.file.Sync(), f.file.Close())
}

var plain = lazyregexp.MustCompile(`^[\w.:/%+=@-]*$`)

// Quote makes text one word for a shell. It adds quotes only where they are
// needed, since `docker run --env-file` passes them on.
func Quote(text string) string {
	if plain.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
