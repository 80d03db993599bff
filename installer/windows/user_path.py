"""`user_path.py add|remove` puts Loamlight's command on this user's PATH, or takes it off.

NSIS cuts strings at 1024 characters, so it would damage a long PATH.
"""

import sys
from pathlib import Path

assert sys.platform == "win32"
import winreg  # noqa: E402

folder = str(Path(__file__).with_name("bin"))
with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
    try:
        value, kind = winreg.QueryValueEx(key, "Path")
    except FileNotFoundError:
        value, kind = "", winreg.REG_EXPAND_SZ
    others = [entry for entry in value.split(";") if entry.casefold() != folder.casefold()] if value else []
    winreg.SetValueEx(key, "Path", 0, kind, ";".join([*others, folder] if sys.argv[1] == "add" else others))
