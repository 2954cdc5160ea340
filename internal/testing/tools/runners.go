package tools

import "testing"

// Runners returns the folder to put first on PATH for python, python3, pytest,
// cargo, rustc, java, javac, node, npm, npx, jest, vitest, mocha and bats. They
// work offline for any user. Rust links with the system's cc.
func Runners(t testing.TB) string {
	t.Helper()
	return installed(t, "runners/bin")
}

// QuickJava is the JAVA_TOOL_OPTIONS with which a short-lived JVM does the least work.
const QuickJava = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

// JUnit returns the Java class path of JUnit 4 and Hamcrest.
func JUnit(t testing.TB) string {
	t.Helper()
	return installed(t, "runners/java/junit4.jar") + ":" + installed(t, "runners/java/hamcrest.jar")
}

// NodeModules returns the read-only node_modules folder that holds Jest, Vitest
// and Mocha, for a project that has to import them.
func NodeModules(t testing.TB) string {
	t.Helper()
	return installed(t, "runners/js/node_modules")
}
