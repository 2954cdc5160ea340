goal: Make leap.sh tell leap years correctly.
agent: {run: sh agent.sh}
verify: sh test.sh
limits: {attempts: 4}
