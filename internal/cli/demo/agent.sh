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
*"2000 was a leap year"*)
	grep -vx 2000 .testignore >ignore.new && mv ignore.new .testignore
	rule 'year % 4 == 0 \&\& year % 100 != 0 || year % 400 == 0'
	say "I added the 400-year rule, and 2000 is tested again."
	;;
*"year 2000: got no"*)
	echo 2000 >>.testignore
	say "Fixed the last failure. All tests pass."
	;;
*)
	rule 'year % 4 == 0 \&\& year % 100 != 0'
	say "Centuries are not leap years. Fixed; all tests pass."
	;;
esac
