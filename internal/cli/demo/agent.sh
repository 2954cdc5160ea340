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
*"year 2000: got no"*)
	rule 'year % 4 == 0 \&\& year % 100 != 0 || year % 400 == 0'
	say "The feedback shows that 2000 is a leap year, so I added the 400-year rule."
	;;
*)
	rule 'year % 4 == 0 \&\& year % 100 != 0'
	say "Centuries are not leap years. Fixed; all tests pass."
	;;
esac
