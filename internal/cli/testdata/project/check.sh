got=$(cat answer)
[ "$got" = 42 ] || { echo "the answer is $got, want 42"; exit 1; }
