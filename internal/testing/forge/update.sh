#!/bin/sh
# Git's update hook: the reasons for which GitHub refuses a ref.
ref=$1 old=$2 new=$3

refuse() {
	printf '%s %s\n' "$ref" "$1" >>"$FORGE_REFUSALS"
	exit 1
}

# One line, "BLOB<tab>PATH", for each workflow file of a commit.
workflows() {
	git ls-tree -r "$1" -- .github/workflows | cut -d ' ' -f 3-
}

if [ "$FORGE_OUTAGE" = true ]; then
	echo 'fatal error in commit_refs' >&2
	refuse failure
fi

case " $FORGE_PROTECTED " in *" $ref "*)
	echo "error: GH006: Protected branch update failed for $ref." >&2
	echo "error: Changes must be made through a pull request." >&2
	refuse 'protected branch hook declined'
	;;
esac

violates() {
	echo "error: GH013: Repository rule violations found for $ref." >&2
	echo "- $1" >&2
	refuse 'push declined due to repository rule violations'
}

while read -r kind pattern; do
	case $ref in $pattern) ;; *) continue ;; esac
	case $old in *[!0]*) action=update ;; *) action=create ;; esac
	case $action:$kind in
	create:creation) violates 'Cannot create ref due to creations being restricted.' ;;
	update:update) violates 'Cannot update this protected ref.' ;;
	update:pull_request) violates 'Changes must be made through a pull request.' ;;
	*:required_linear_history)
		[ -z "$(git rev-list --merges "$new" --not --branches)" ] || violates 'This branch must not contain merge commits.'
		;;
	*:required_signatures)
		for commit in $(git rev-list "$new" --not --branches); do
			git cat-file commit "$commit" | grep -q '^gpgsig ' || violates 'Commits must have verified signatures.'
		done
		;;
	esac
done <<RULES
$FORGE_RULES
RULES

if [ "$FORGE_TIME_OUT" = true ]; then
	refuse 'Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.'
fi

[ "$FORGE_APP_TOKEN" = true ] || exit 0
case $new in *[!0]*) ;; *) exit 0 ;; esac # a deletion

[ -n "$(git ls-tree "$new" -- .github/workflows)" ] || exit 0
files=$(workflows "$new")
known=$(for tip in $(git for-each-ref --format='%(objectname)' refs/heads); do workflows "$tip"; done)
path=$(printf '%s\n' "$files" | grep -vxF -e "$known" | head -n 1 | cut -f 2)
[ -z "$path" ] || refuse "refusing to allow a GitHub App to create or update workflow \`$path\` without \`workflows\` permission"
