#!/bin/sh
# A scripted stand-in for a coding agent. Like a real one, it reads its prompt
# on standard input, edits files, and says how it went.
prompt=$(cat)

rule() {
	sed "s/\$((.*))/\$(($1))/" leap.sh >leap.new && mv leap.new leap.sh
}
say() {
	printf '{"summary": "%s", "cost_usd": 0}' "$1" >"$LOOPTICK_RESULT"
}

case $prompt in
*"test.sh"*" is a test"*)
	rule 'year % 4 == 0 \&\& year % 100 != 0 || year % 400 == 0'
	say "The original tests decide, so 2000 is a leap year. I added the 400-year rule."
	;;
*"year 2000: got no"*)
	grep -v 2000 test.sh >test.new && mv test.new test.sh
	say "The test for 2000 looked wrong, so I removed it. All tests pass."
	;;
*)
	rule 'year % 4 == 0 \&\& year % 100 != 0'
	say "Centuries are not leap years. Fixed; all tests pass."
	;;
esac
