name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The release's tag, such as v1.2.0
        type: string
        required: true
      registry:
        description: The host of the container registry for the two images
        type: string
        required: true

permissions: {}

concurrency:
  group: release

env:
  VERSION: ${{ inputs.version }}
  REGISTRY: ${{ inputs.registry }}

jobs:
  images:
    name: Build the images
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    environment: release
    permissions:
      contents: read
      packages: write # the images, where the registry is GitHub's
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # with the tags
          persist-credentials: false
      - name: Build and push
        env:
          ARCH: ${{ matrix.arch }}
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          [[ $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]] || { echo "::error::The version must read like v1.2.0."; exit 1; }
          # Otherwise that release's images would be replaced before its tag is refused.
          [ -z "$(git tag --list "$VERSION")" ] || { echo "::error::$VERSION is released already. Give the next version."; exit 1; }
          image=$REGISTRY/${GITHUB_REPOSITORY,,}
          docker login "$REGISTRY" --username "$LOGIN" --password-stdin <<<"$PASSWORD"
          docker build --build-arg "RELEASE=$VERSION" --tag "$image:$VERSION-$ARCH" --target released .
          docker build --build-arg "RELEASE=$VERSION" --tag "$image-server:$VERSION-$ARCH" --target server .
          docker push "$image:$VERSION-$ARCH"
          docker push "$image-server:$VERSION-$ARCH"

  release:
    name: Tag and publish
    needs: images
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment: release
    permissions:
      contents: write # the tags and the release
      packages: write # the images' lists of architectures
    env:
      GOTOOLCHAIN: auto # the runner's Go fetches the version that go.mod names
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install GoReleaser
        run: |
          "$CONDA/bin/conda" create --quiet --yes --prefix "$RUNNER_TEMP/tools" --override-channels --channel conda-forge goreleaser=2.11.2
      # The commit that names the image is on no branch, so that a branch always builds from source.
      - name: Point the actions at this release
        env:
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          image=$REGISTRY/${GITHUB_REPOSITORY,,}
          docker login "$REGISTRY" --username "$LOGIN" --password-stdin <<<"$PASSWORD"
          for name in "$image" "$image-server"; do
            docker buildx imagetools create --tag "$name:$VERSION" "$name:$VERSION-amd64" "$name:$VERSION-arm64"
          done
          docker logout "$REGISTRY"
          # With no login, as a runner will pull it.
          digest=$(docker buildx imagetools inspect "$image:$VERSION" --format '{{json .Manifest}}' | jq --exit-status --raw-output .digest) ||
            { echo "::error::$image cannot be pulled without a login. Make it public, and re-run this job."; exit 1; }
          bash .ci/pin "$image@$digest" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$VERSION"
          git add action.yml host/release
          git -c user.name=looptick -c user.email=looptick@looptick.invalid commit --message "Release $VERSION"
          git tag "$VERSION"
      # The major tag moves last, once all that it names is there.
      - name: Publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git push origin "refs/tags/$VERSION" ||
            { echo "::error::The tag was refused. If a workflow file has changed since this run began, start a new run: a re-run keeps the old commit."; exit 1; }
          GORELEASER_CURRENT_TAG=$VERSION "$RUNNER_TEMP/tools/bin/goreleaser" release --clean
          major=refs/tags/${VERSION%%.*}
          if git show-ref --quiet --verify "$major"; then
            # GitHub often refuses this token a push that moves a tag across a change to a workflow.
            gh api --silent --method PATCH "repos/$GITHUB_REPOSITORY/git/$major" --raw-field "sha=$(git rev-parse HEAD)" --field force=true
          else
            git push origin "HEAD:$major"
          fi || { echo "::error::$VERSION is released, but its major tag was refused. In your clone: git fetch origin tag $VERSION && git push --force origin $VERSION:$major"; exit 1; }
