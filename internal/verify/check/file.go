package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
)

const (
	// maxParsed is the size of the largest report or JSON file. Their parsers hold one string of it at a time.
	maxParsed = 256 << 20
	// maxYAML is the size of the largest YAML file, which bounds the parser's memory.
	maxYAML = 1 << 20
)

// file passes if a path exists, and parses if it is JSON or YAML.
func (co Checkout) file(c spec.Check) verdict.Result {
	name := c.Path()
	err := co.parseFile(name)
	switch {
	case err == nil:
		return passed(c)
	case errors.Is(err, fs.ErrNotExist):
		// A missing file gives no output from which to tell whether the agent is making progress.
		return co.Failure(c, name+" does not exist", nil)
	default:
		return co.Failure(c, name+" cannot be read", co.printed(err.Error()))
	}
}

func (co Checkout) parseFile(name string) error {
	// os.Root keeps symbolic links from leading out of the checkout.
	root, err := os.OpenRoot(co.Dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	parse := map[string]func(io.Reader) error{".json": parseJSON, ".yml": parseYAML, ".yaml": parseYAML}[strings.ToLower(path.Ext(name))]
	if _, err := root.Stat(name); err != nil || parse == nil {
		return err
	}
	f, err := openRegular(root, name)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return parse(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
}

// openRegular opens a file to parse. It does not wait on a pipe that a command left in its place.
func openRegular(root *os.Root, name string) (*os.File, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	switch info, err := f.Stat(); {
	case err != nil || !info.Mode().IsRegular():
		return nil, errors.Join(fmt.Errorf("%s is not a regular file", name), f.Close())
	case info.Size() > maxParsed:
		return nil, errors.Join(fmt.Errorf("%s is over the limit of %d MB; make it smaller, or split it", name, maxParsed>>20), f.Close())
	}
	return f, nil
}

// parseJSON reads token by token, so that a large file takes no memory.
func parseJSON(r io.Reader) error {
	d := json.NewDecoder(r)
	d.UseNumber()
	for depth := 0; ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("not valid JSON at byte %d: %w", d.InputOffset(), err)
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth == 0 {
			break
		}
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("not valid JSON: more follows the value, at byte %d", d.InputOffset())
	}
	return nil
}

func parseYAML(r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, maxYAML+1))
	switch {
	case err != nil:
		return err
	case len(data) > maxYAML:
		return errors.New("YAML of over 1 MB is not parsed; check it with a `run` command")
	}
	if err := spec.CheckYAML(data); err != nil {
		return errors.New("not valid YAML: " + yaml.FormatError(err, false, false))
	}
	return nil
}
