name: agents
on: pull_request
permissions:
  contents: read
jobs:
  validate:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash  # with pipefail, so that a failed build fails its step
    steps:
      - uses: actions/checkout@v4
      - name: Install agentfolder
        run: pipx install "$SOURCE"
        env:
          # A repository variable: git+https://HOST/agentfolder.git@COMMIT, or a wheel's URL.
          SOURCE: ${{ vars.AGENTFOLDER_SOURCE }}
      - name: Check each folder with its shared skills
        run: |
          check() { agentfolder validate "$@" --strict --output github; }
          check agents/onboarding/folder --with shared/house-style:skills/house-style
          check agents/support/folder --with shared/house-style:skills/house-style \
            --with shared/refunds:skills/refunds
          check agents/billing/folder --format claude-code \
            --with shared/house-style:.claude/skills/house-style \
            --with shared/refunds:.claude/skills/refunds
      - name: Check that kustomize lists all the files
        run: |
          for folder in agents/*/folder; do
            agentfolder pack "$folder" --check agents/kustomization.yaml
          done
      - name: Check each overlay's Agents as the operator would
        run: |
          for overlay in overlays/*/; do
            kubectl kustomize "$overlay" | agentfolder validate -f - --output github
          done
