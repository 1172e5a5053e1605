/* Stub for Wine 8, not part of the installer. Wine aborts when Qt queries the display's colour
   profile. These exports report that no profile exists. */

#include "stub.h"

EXPORT_STUB(GetColorProfileFromHandle)
EXPORT_STUB(CloseColorProfile)
EXPORT_STUB(WcsCreateIccProfile)
EXPORT_STUB(OpenColorProfileW)
