# Builds and smoke-tests each installer on its own platform. A tag also creates a draft release.
# Each signing step runs only if its secrets are set: see docs/releasing.md.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build-installers:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux, runner: ubuntu-26.04 }
          - { system: windows, runner: windows-2025 }
          - { system: macos, runner: macos-26 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      PYTHONUTF8: "1"
      SIGN_WINDOWS: ${{ matrix.system == 'windows' && secrets.WINDOWS_CERTIFICATE != '' }}
      SIGN_MACOS: ${{ matrix.system == 'macos' && secrets.MACOS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v7
      # uv reads .python-version. This action publishes no major-version tags.
      - uses: astral-sh/setup-uv@v10.3.3
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba${{ matrix.system == 'windows' && '.exe' || '' }}
          init-shell: none
      - run: echo "$RUNNER_TEMP/micromamba" >> "$GITHUB_PATH"

      - name: Install the Linux smoke test's tools
        if: matrix.system == 'linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y debootstrap debian-archive-keyring qemu-user xvfb libegl1 \
            libgl1 libxkbcommon0

      - name: Install the Windows tools
        if: matrix.system == 'windows'
        run: |
          choco install nsis --yes --no-progress
          echo 'C:\Program Files (x86)\NSIS' >> "$GITHUB_PATH"

      - name: Import the Windows certificate
        if: env.SIGN_WINDOWS == 'true'
        shell: pwsh
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
          TIMESTAMP_URL: ${{ vars.WINDOWS_TIMESTAMP_URL }}
        run: |
          $pfxPath = "$env:RUNNER_TEMP\key.pfx"
          [IO.File]::WriteAllBytes($pfxPath, [Convert]::FromBase64String($env:CERTIFICATE))
          $password = ConvertTo-SecureString $env:PASSWORD -AsPlainText -Force
          $certificate = Import-PfxCertificate $pfxPath Cert:\CurrentUser\My -Password $password
          Remove-Item $pfxPath
          $signtoolFiles = Get-Item "${env:ProgramFiles(x86)}\Windows Kits\10\bin\*\x64\signtool.exe"
          $signtoolFiles[-1].DirectoryName >> $env:GITHUB_PATH
          $timestampOptions = if ($env:TIMESTAMP_URL) { "/tr $env:TIMESTAMP_URL /td sha256" }
          "SVM_SIGN_COMMAND=signtool sign /sha1 $($certificate.Thumbprint) /fd sha256 $timestampOptions" >> $env:GITHUB_ENV

      - name: Import the macOS certificate
        if: env.SIGN_MACOS == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          keychain="$RUNNER_TEMP/signing.keychain-db"
          base64 --decode <<< "$CERTIFICATE" > "$RUNNER_TEMP/key.p12"
          security create-keychain -p "$PASSWORD" "$keychain"
          security set-keychain-settings "$keychain"
          security unlock-keychain -p "$PASSWORD" "$keychain"
          security import "$RUNNER_TEMP/key.p12" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$PASSWORD" "$keychain"
          security list-keychains -d user -s "$keychain"
          rm "$RUNNER_TEMP/key.p12"
          echo "SVM_SIGN_IDENTITY=Developer ID Application" >> "$GITHUB_ENV"

      # The bundle includes the build host's XCB libraries, so the host is the oldest supported system.
      - name: Build in an Ubuntu 22.04 container
        if: matrix.system == 'linux'
        run: |
          docker run --rm --volume "$PWD:/source" --workdir /source \
            --volume "$(command -v uv):/usr/local/bin/uv:ro" \
            --volume "$(command -v micromamba):/usr/local/bin/micromamba:ro" \
            --env DEBIAN_FRONTEND=noninteractive --env PYTHONUTF8 \
            --env UV_PROJECT_ENVIRONMENT=/tmp/venv \
            ubuntu:22.04 sh -ec '
              apt-get update
              apt-get install -y --no-install-recommends ca-certificates xz-utils libdbus-1-3 \
                libegl1 libfontconfig1 libgl1 libglib2.0-0 libxkbcommon0 libxcb-cursor0 \
                libxcb-icccm4 libxcb-keysyms1
              uv run --locked packaging/build.py linux --scratch /tmp/build'
      - name: Build
        if: matrix.system != 'linux'
        run: uv run --locked packaging/build.py ${{ matrix.system }}

      - name: Notarise
        if: env.SIGN_MACOS == 'true'
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          xcrun notarytool submit dist/*.dmg --wait --apple-id "$APPLE_ID" --team-id "$TEAM_ID" --password "$PASSWORD"
          xcrun stapler staple dist/*.dmg

      - name: Smoke test, as root
        if: matrix.system == 'linux'
        run: |
          uv sync --locked
          sudo .venv/bin/python -B packaging/smoke.py linux
      - name: Smoke test
        if: matrix.system != 'linux'
        run: uv run packaging/smoke.py ${{ matrix.system }}

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.system }}
          path: dist/svm-workbench-*
          compression-level: 0
          if-no-files-found: error

  draft-release:
    if: github.ref_type == 'tag'
    needs: build-installers
    runs-on: ubuntu-26.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Write and sign the checksums
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: |
          sha256sum svm-workbench-* > SHA256SUMS
          if [ -n "$GPG_PRIVATE_KEY" ]; then
            gpg --batch --import <<< "$GPG_PRIVATE_KEY"
            gpg --batch --armor --detach-sign SHA256SUMS
          fi
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes svm-workbench-* SHA256SUMS*
