"""Steps round two gaps in Wine 8. The checks put this beside the Python under test. No package runs it."""

import ctypes
import sys

assert sys.platform == "win32"


def _before_import(event: str, arguments: tuple[object, ...]) -> None:
    if event != "import":
        return
    if arguments[0] == "gui.application":  # Qt aborts when it asks Wine for the desktop's theme.
        from PySide6.QtGui import QGuiApplication

        QGuiApplication.setDesktopSettingsAware(False)
    elif arguments[0] == "serial.tools.list_ports_windows":  # It looks up a function that Wine lacks.
        ctypes.WinDLL.CM_MapCrToWin32Err = staticmethod(lambda code, default: default)


sys.addaudithook(_before_import)
