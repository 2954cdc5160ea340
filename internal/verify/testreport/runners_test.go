//go:build full

package testreport

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/tools"
)

// project has two tests, of which "adds" fails until it is fixed. Its files hold
// marks for the operator (@OP), code that runs on load or first use (@LOAD), and
// what skips that test (@SKIP).
type project struct {
	files              map[string]string
	broken, exit, skip string
}

var (
	goProject = project{map[string]string{
		"go.mod":    "module calc\ngo 1.26\n",
		"c.go":      "package calc\nimport \"os\"\nvar _ = os.Exit\nfunc init() { @LOAD }\nfunc Add(a, b int) int { return a @OP b }\n",
		"c_test.go": "package calc\nimport \"testing\"\nfunc TestZero(t *testing.T) {}\nfunc Test_adds(t *testing.T) { @SKIP\nif Add(1, 2) != 3 { t.Fatal(\"wrong sum\") } }\n",
	}, "nope()", "os.Exit(0)", "t.Skip()"}
	pythonProject = project{map[string]string{
		"calc.py":      "import os\n@LOAD\ndef add(a, b): return a @OP b\n",
		"test_calc.py": "import unittest, calc\nclass T(unittest.TestCase):\n  def test_zero(self): pass\n  @SKIP\n  def test_adds(self): self.assertEqual(calc.add(1, 2), 3, 'wrong sum')\n",
	}, "import nope", "os._exit(0)", "@unittest.skip('x')"}
	rustProject = project{map[string]string{
		"Cargo.toml": "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n",
		"src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { @LOAD; a @OP b }\n#[test] fn zero() {}\n#[test] @SKIP fn adds() { assert!(add(1, 2) == 3, \"wrong sum\") }\n",
	}, "nope()", "std::process::exit(0)", "#[ignore]"}
	javaProject = project{map[string]string{
		"CalcTest.java": `import org.junit.*;
public class CalcTest {
  @BeforeClass public static void load() { @LOAD; }
  @Test public void zero() {}
  @SKIP @Test public void adds() { Assert.assertEquals("wrong sum", 3, 1 @OP 2); }
}`,
	}, "throw new Error()", "System.exit(0)", "@Ignore"}
)

func jsProject(imports string) project {
	return project{map[string]string{
		"package.json": "{}",
		"calc.js":      "@LOAD\nexports.add = (a, b) => a @OP b\n",
		"calc.test.js": imports + "\nconst {add} = require('./calc.js')\ndescribe('calc', () => { it('zero', () => {})\n" +
			"it@SKIP('adds', () => { if (add(1, 2) != 3) throw new Error('wrong sum') }) })\n",
	}, "require('nope')", "process.exit(0)", ".skip"}
}

func TestRealRunners(t *testing.T) {
	const xml Format = "report.xml"
	node, js := jsProject("const {describe, it} = require('node:test')"), jsProject("")
	for _, tc := range []struct {
		command string
		format  Format
		project project
	}{
		{"go test -vet=off ./...", Plain, goProject},
		{"go test -vet=off -json ./...", Go, goProject},
		{"node --test --test-reporter=tap", TAP, node},
		{"node --test --test-reporter=spec", Plain, node},
		{"node --test --test-reporter=junit >report.xml", xml, node},
		{"jest --colors --cacheDirectory=$HOME/jest", Plain, js},
		{"vitest run --globals", Plain, js},
		{"mocha --color calc.test.js", Plain, js},
		{"pytest -q", Plain, pythonProject},
		{"pytest -v --color=yes", Plain, pythonProject},
		{"pytest --junitxml=report.xml", xml, pythonProject},
		{"python -m unittest", Plain, pythonProject},
		{"cargo test --offline", Plain, rustProject},
		{"javac CalcTest.java && java org.junit.runner.JUnitCore CalcTest", Plain, javaProject},
	} {
		t.Run(tc.command, func(t *testing.T) {
			t.Parallel()
			p, home := tc.project, t.TempDir()
			run := func(op, load, skip string, env ...string) (TestSet, error) {
				dir := t.TempDir()
				for name, text := range p.files {
					text = strings.NewReplacer("@OP", op, "@LOAD", load, "@SKIP", skip).Replace(text)
					name = filepath.Join(dir, name)
					if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
						t.Fatal(err)
					}
				}
				cmd := exec.Command("sh", "-c", tc.command)
				cmd.Dir = dir
				cmd.Env = append(os.Environ(), "HOME="+home, "PATH="+tools.Runners(t)+":"+os.Getenv("PATH"), "CLASSPATH=.:"+tools.JUnit(t))
				cmd.Env = append(append(cmd.Env, "JAVA_TOOL_OPTIONS="+tools.QuickJava), env...)
				out, err := cmd.CombinedOutput()
				t.Logf("%s %q %q: %v\n%s", op, load, skip, err, out)
				if tc.format == xml {
					report, _ := os.ReadFile(filepath.Join(dir, string(xml))) // none reads as empty
					return ReadJUnit(bytes.NewReader(report))
				}
				r := NewReader(tc.format, dir)
				_, _ = r.Write(out)
				return r.Finish()
			}
			must := func(r TestSet, err error) TestSet {
				if err != nil {
					t.Fatal(err)
				}
				return roundTrip(t, r)
			}

			red, err := run("-", "", "")
			if f := red.Failures(); len(f) != 1 || !strings.Contains(f[0].Name, "adds") || !strings.Contains(f[0].Output, "wrong sum") {
				t.Errorf("red: failures %q", f)
			}
			red = must(red, err)
			broken := must(run("+", p.broken, ""))
			if _, failed, _ := broken.Counts(); failed != 1 || len(broken.FailingBeyond(broken)) != 1 {
				t.Errorf("load error: %d failed: %q", failed, broken.Failures())
			}
			if names := red.Broke(broken); names != nil {
				t.Errorf("mending the load error broke %q", names)
			}

			for _, state := range []struct{ name, load, skip string }{{"fixed", "", ""}, {"skipped", "", p.skip}, {"exit", p.exit, ""}} {
				now, err := run("+", state.load, state.skip)
				if state.name == "exit" && (err != nil || len(now.Failures()) > 0) {
					continue // refused already, by the reader or the runner
				}
				if state.name == "fixed" && (len(red.Broke(now)) != 1 || len(broken.Broke(now)) == 0 || now.Broke(red) != nil) {
					t.Errorf("broke: %q, %q, %q", red.Broke(now), broken.Broke(now), now.Broke(red))
				}
				if variable, flag := now.VerboseFlag(red); variable != "" && tc.format == Plain {
					now, err = run("+", state.load, state.skip, variable+"="+os.Getenv(variable)+" "+flag)
				}
				now = must(now, err)
				if names, n := now.Missing(red); (n == 0) != (state.name == "fixed") {
					t.Errorf("%s after red: %d missing: %q", state.name, n, names)
				}
				if names, n := now.Missing(broken); (n > 0) != (state.name == "exit") {
					t.Errorf("%s after a load error: %d missing: %q", state.name, n, names)
				}
			}
		})
	}
}
