name: Test and build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test-linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: bash .ci/run

  test-windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install --editable ".[test]"
      - run: pytest -n auto
        env:
          QT_QPA_FONTDIR: C:\Windows\Fonts # Off screen, Qt finds no fonts by itself.

  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: pipx install uv
      - run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends nsis \
            bubblewrap debian-archive-keyring debootstrap desktop-file-utils xvfb
      - run: python3 installer/build.py windows
      - run: python3 installer/build.py linux
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist/
      - run: sudo python3 installer/check.py linux
      - uses: actions/upload-artifact@v4
        with:
          name: screenshots-linux
          path: build/checked-linux/

  check-on-windows:
    needs: build
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: dist
      - name: Install, use every feature, and uninstall
        run: |
          $folder = "$env:LOCALAPPDATA\Programs\Loamlight"
          $program = "$folder\loamlight-program"
          Start-Process -Wait (Get-Item dist\*-setup.exe) /S
          & "$program\runtime\python.exe" installer\exercise.py "$program\bin\loamlight.exe" screenshots
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          Start-Process -Wait "$folder\uninstall.exe" /S
          if (Test-Path $program) { throw "The uninstaller left $program." }
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: screenshots-windows
          path: screenshots/
