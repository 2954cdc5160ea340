paths:
  .github/workflows/split*.yml:
    ignore:
      - unexpected key "cache-mode" # GitHub has the key, and actionlint does not know it yet.
