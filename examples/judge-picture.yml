# Change how a page looks, until a judge accepts its screenshot.
goal: Make the home page fit a phone that is 375px wide. # EDIT: what should look different
setup: go mod download
agent: claude
verify:
  - go test ./...
  - name: screenshot
    run: sh screenshot.sh "$LOOPTICK_ARTIFACTS/page.png" # EDIT: a command that saves the picture there
  - name: look
    judge: Does the picture show the goal met, with nothing cut off, overlapping or unreadable?
    agent: {use: claude, model: opus}
    images: [page.png]
    min-score: 0.8
protect: [screenshot.sh]
limits: {attempts: 5, cost: 20}
