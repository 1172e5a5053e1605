/* Stub for Wine 8, not part of the installer. Qt links to the system ICU for legacy text
   encodings, which the application decodes in Python. These exports support no encoding. */

#include "stub.h"

EXPORT_STUB(UCNV_FROM_U_CALLBACK_SUBSTITUTE)
EXPORT_STUB(UCNV_TO_U_CALLBACK_SUBSTITUTE)
EXPORT_STUB(ucnv_cbFromUWriteUChars)
EXPORT_STUB(ucnv_cbToUWriteUChars)
EXPORT_STUB(ucnv_close)
EXPORT_STUB(ucnv_countAvailable)
EXPORT_STUB(ucnv_fromUCountPending)
EXPORT_STUB(ucnv_fromUnicode)
EXPORT_STUB(ucnv_getAvailableName)
EXPORT_STUB(ucnv_getFromUCallBack)
EXPORT_STUB(ucnv_getMaxCharSize)
EXPORT_STUB(ucnv_getName)
EXPORT_STUB(ucnv_getStandardName)
EXPORT_STUB(ucnv_getToUCallBack)
EXPORT_STUB(ucnv_open)
EXPORT_STUB(ucnv_reset)
EXPORT_STUB(ucnv_setFromUCallBack)
EXPORT_STUB(ucnv_setToUCallBack)
EXPORT_STUB(ucnv_toUCountPending)
EXPORT_STUB(ucnv_toUnicode)
