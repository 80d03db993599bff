; build.py defines TREE, SETUP, VERSION and SIZE_KIB.
Target amd64-unicode
!ifdef FAST
  SetCompress off
!else
  SetCompressor /SOLID lzma
  SetCompressorDictSize 32
!endif
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Loamlight"
; Only this folder is ever deleted whole. Its name is ours, whatever folder the user chooses.
!define PROGRAM "$INSTDIR\loamlight-program"
!define SHORTCUT "$SMPROGRAMS\Loamlight.lnk"

Name Loamlight
OutFile "${SETUP}"
RequestExecutionLevel user
ManifestDPIAware true
InstallDir "$LOCALAPPDATA\Programs\Loamlight"
InstallDirRegKey HKCU "${KEY}" InstallLocation
BrandingText "Loamlight ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName Loamlight
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey FileDescription "Loamlight setup"
VIAddVersionKey LegalCopyright "Loamlight developers and others. GPL-3.0 as packaged."

!define MUI_ICON "${TREE}\loamlight.ico"
!define MUI_UNICON "${TREE}\loamlight.ico"
!define MUI_LICENSEPAGE_BUTTON "&Next >"
!define MUI_LICENSEPAGE_TEXT_BOTTOM "Loamlight installs for you alone. It needs no administrator and no network."
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_FUNCTION Start
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Loamlight will be removed. Your projects, recipes and settings stay."
!insertmacro MUI_PAGE_LICENSE "${TREE}\NOTICE.txt"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows refuses to open a loaded library for writing, which tells that Loamlight is running.
!macro WaitUntilClosed
  ${DoWhile} ${FileExists} "${PROGRAM}\runtime\python312.dll"
    ClearErrors
    FileOpen $0 "${PROGRAM}\runtime\python312.dll" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Loamlight is running. Close it, then choose Retry." /SD IDCANCEL IDRETRY`
      Abort "Loamlight is running. Nothing was changed."
    ${EndIf}
  ${Loop}
!macroend

!macro UserPath action
  ExecWait '"${PROGRAM}\runtime\pythonw.exe" "${PROGRAM}\user_path.py" ${action}'
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
    MessageBox MB_ICONSTOP "Loamlight needs 64-bit Windows 10 or later." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Function Start
  ExecShell "" "${SHORTCUT}"
FunctionEnd

Section
  !insertmacro WaitUntilClosed
  RMDir /r "${PROGRAM}" ; A module left by an older version would be found and loaded.
  SetOutPath "${PROGRAM}"
  File /r "${TREE}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  !insertmacro UserPath add

  SetOutPath "$DOCUMENTS" ; The shortcut starts here, so no project is saved among the program's files.
  CreateShortcut "${SHORTCUT}" "${PROGRAM}\runtime\pythonw.exe" "-I -m main" "${PROGRAM}\loamlight.ico" 0 \
    SW_SHOWNORMAL "" "Soil spectroscopy"
  WriteRegStr HKCU "${KEY}" DisplayName Loamlight
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" DisplayIcon "${PROGRAM}\loamlight.ico"
  WriteRegStr HKCU "${KEY}" Publisher "Loamlight developers"
  WriteRegStr HKCU "${KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${KEY}" EstimatedSize ${SIZE_KIB}
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro WaitUntilClosed
  !insertmacro UserPath remove
  RMDir /r "${PROGRAM}"
  Delete "${SHORTCUT}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR" ; Only if it is empty.
  DeleteRegKey HKCU "${KEY}"
SectionEnd
