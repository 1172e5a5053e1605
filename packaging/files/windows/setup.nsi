; Per-user installer. windows_installer.py defines VERSION, OUTPUT_PATH, PYTHON_DLL,
; INSTALLED_SIZE_KIB and NSIS_TARGET, and optionally QUICK and SIGN_COMMAND.

Target ${NSIS_TARGET}
!ifdef QUICK
  SetCompress off
!else
  SetCompressor /SOLID lzma
  SetCompressorDictSize 64
!endif
RequestExecutionLevel user
ManifestDPIAware true

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define APP_NAME "SVM Workbench"
!define APP_EXECUTABLE "$INSTDIR\${APP_NAME}.exe"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\svm-workbench"
!define CLASSES_KEY "Software\Classes"
!define PROJECT_PROG_ID "SVMWorkbench.Project"

Name "${APP_NAME}"
OutFile "${OUTPUT_PATH}"
InstallDir "$LOCALAPPDATA\Programs\${APP_NAME}"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation
BrandingText "${APP_NAME} ${VERSION}"
AllowSkipFiles off
ShowInstDetails nevershow
ShowUninstDetails nevershow

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "${APP_NAME}"
VIAddVersionKey FileDescription "${APP_NAME} Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "The ${APP_NAME} contributors"

!ifdef SIGN_COMMAND
  !finalize '${SIGN_COMMAND} "%1"' = 0
  !uninstfinalize '${SIGN_COMMAND} "%1"' = 0
!endif

Var PreviousInstallDir ; Directory of the installation to upgrade, or empty.
Var WelcomeText

!define MUI_ICON icon.ico
!define MUI_UNICON icon.ico
!define MUI_WELCOMEFINISHPAGE_BITMAP sidebar.bmp
!define MUI_WELCOMEPAGE_TITLE "Install ${APP_NAME} ${VERSION}"
!define MUI_WELCOMEPAGE_TEXT "${APP_NAME} learns from a spreadsheet, and predicts new rows.$\n$\n$WelcomeText"
!insertmacro MUI_PAGE_WELCOME

!define MUI_PAGE_CUSTOMFUNCTION_PRE SkipPageIfUpgrading
!define MUI_PAGE_CUSTOMFUNCTION_LEAVE CheckInstallDirWritable
!define MUI_DIRECTORYPAGE_TEXT_TOP "The folder below suits most people. Click Install to go on."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES

!define MUI_FINISHPAGE_TITLE "${APP_NAME} is ready"
!define MUI_FINISHPAGE_TEXT "You will find it in the Start menu. Double-click a saved project to open it."
!define MUI_FINISHPAGE_RUN "${APP_EXECUTABLE}"
!define MUI_FINISHPAGE_RUN_TEXT "Open ${APP_NAME} now"
!insertmacro MUI_PAGE_FINISH

!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your projects and data files stay where they are."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro ShowStatus text
  SetDetailsPrint textonly
  DetailPrint "${text}"
  SetDetailsPrint none
!macroend

!macro AbortWithMessage text
  MessageBox MB_OK|MB_ICONEXCLAMATION "${text}" /SD IDOK
  Abort
!macroend

; A loaded DLL cannot be opened for writing, which detects a running instance. The process is
; never terminated, because it may have unsaved changes.
!macro WaitUntilAppExits directory
  ${DoWhile} ${FileExists} "${directory}\runtime\${PYTHON_DLL}"
    ClearErrors
    FileOpen $0 "${directory}\runtime\${PYTHON_DLL}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "${APP_NAME} is still open. Save your work, close it, and click Retry." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

!macro EditUserPath action
  nsExec::Exec '"$INSTDIR\runtime\python.exe" -I -B "$INSTDIR\runtime\user_path.py" ${action} "$INSTDIR\bin"'
  Pop $0
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

!macro NotifyAssociationsChanged
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Function .onInit
  ${IfNot} ${RunningX64}
  ${OrIfNot} ${AtLeastBuild} 17763 ; The minimum Windows build that Qt supports.
    !insertmacro AbortWithMessage "${APP_NAME} needs 64-bit Windows 10 (version 1809 or later) or Windows 11."
  ${EndIf}
  ReadRegStr $PreviousInstallDir HKCU "${UNINSTALL_KEY}" InstallLocation
  ${If} $PreviousInstallDir != ""
  ${AndIf} ${FileExists} "$PreviousInstallDir\Uninstall.exe"
    ReadRegStr $0 HKCU "${UNINSTALL_KEY}" DisplayVersion
    StrCpy $WelcomeText "This replaces version $0, which you have now. Your projects and settings are kept."
  ${Else}
    StrCpy $PreviousInstallDir ""
    StrCpy $WelcomeText "It is installed for you alone, so you need no administrator's password. It never uses the internet."
  ${EndIf}
FunctionEnd

Function SkipPageIfUpgrading
  ${If} $PreviousInstallDir != ""
    Abort
  ${EndIf}
FunctionEnd

Function CheckInstallDirWritable
  ClearErrors
  CreateDirectory "$INSTDIR"
  GetTempFileName $0 "$INSTDIR"
  ${If} ${Errors}
    !insertmacro AbortWithMessage "You may not write in that folder. Please choose another."
  ${EndIf}
  Delete $0
FunctionEnd

; Only the previous version's uninstaller has the list of that version's files.
Function UninstallPreviousVersion
  !insertmacro WaitUntilAppExits $PreviousInstallDir
  !insertmacro ShowStatus "Removing the earlier version"
  ExecWait '"$PreviousInstallDir\Uninstall.exe" /S _?=$PreviousInstallDir' $0
  ${If} $0 != 0
    !insertmacro AbortWithMessage "The earlier version could not be removed. Restart Windows, and try again."
  ${EndIf}
  Delete "$PreviousInstallDir\Uninstall.exe"
  RMDir $PreviousInstallDir
FunctionEnd

; Called before the files are copied, so that an interrupted installation can be uninstalled.
Function RegisterUninstaller
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "${APP_NAME}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${APP_EXECUTABLE}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" Publisher "The ${APP_NAME} contributors"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize ${INSTALLED_SIZE_KIB}
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
FunctionEnd

Section
  ${If} $PreviousInstallDir != ""
    Call UninstallPreviousVersion
  ${EndIf}
  !insertmacro ShowStatus "Copying the program's files"
  SetOutPath "$INSTDIR"
  Call RegisterUninstaller
  File /r "bundle\*"
  SetOutPath "$DOCUMENTS" ; The shortcut's working directory, where file dialogs open.
  CreateShortcut "$SMPROGRAMS\${APP_NAME}.lnk" "${APP_EXECUTABLE}"
  WriteRegStr HKCU "${CLASSES_KEY}\.svmproj" "" "${PROJECT_PROG_ID}"
  WriteRegStr HKCU "${CLASSES_KEY}\${PROJECT_PROG_ID}" "" "${APP_NAME} project"
  WriteRegStr HKCU "${CLASSES_KEY}\${PROJECT_PROG_ID}\DefaultIcon" "" "${APP_EXECUTABLE},0"
  WriteRegStr HKCU "${CLASSES_KEY}\${PROJECT_PROG_ID}\shell\open\command" "" '"${APP_EXECUTABLE}" "%1"'
  !insertmacro NotifyAssociationsChanged
  !insertmacro EditUserPath add
SectionEnd

Section Uninstall
  !insertmacro WaitUntilAppExits $INSTDIR
  !insertmacro ShowStatus "Removing the program's files"
  !insertmacro EditUserPath remove
  !include uninstall_files.nsh
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${APP_NAME}.lnk"
  ReadRegStr $0 HKCU "${CLASSES_KEY}\.svmproj" ""
  ${If} $0 == "${PROJECT_PROG_ID}"
    DeleteRegKey HKCU "${CLASSES_KEY}\.svmproj"
  ${EndIf}
  DeleteRegKey HKCU "${CLASSES_KEY}\${PROJECT_PROG_ID}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  !insertmacro NotifyAssociationsChanged
  !insertmacro ShowStatus "${APP_NAME} has been removed."
SectionEnd
