"""Parse an R file with rdata, and step over the few types of object that rdata does not know.

They occur inside fitted models, such as those of ``glm`` and ``gam``, so a saved workspace often has them.
"""

import bz2
import gzip
import lzma
from collections.abc import Callable
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectInfo, RObjectType, parse_data
from rdata.parser._xdr import ParserXDR

_COMPRESSIONS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    b"\xfd7zXZ": lzma.decompress,
}
# The codes of R's serialization format, in the lowest byte of an object's flags.
_WEAK_REFERENCE, _RAW, _BASE_NAMESPACE, _UNBOUND = 23, 24, 250, 252
_NAMED_ENVIRONMENTS = (247, 248, 249)  # a persistent one, a package and a namespace: each is a list of names
_STEPPED_OVER = (_WEAK_REFERENCE, _RAW, _BASE_NAMESPACE, _UNBOUND, *_NAMED_ENVIRONMENTS)
_HAS_ATTRIBUTES = 1 << 9


def parse_r(content: bytes, suffix: str) -> RData:
    """The tree of objects in a file from ``saveRDS`` or ``save``."""
    for signature, decompress in _COMPRESSIONS.items():
        if content.startswith(signature):
            content = decompress(content)
    stream = content.removeprefix(b"RDX2\n").removeprefix(b"RDX3\n")
    if not stream.startswith(b"X\n"):  # R's default format, XDR
        return parse_data(content, extension=suffix)
    parser = _Parser(memoryview(stream)[2:], expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
    return parser.parse_all()


class _Parser(ParserXDR):
    def parse_R_object(self, reference_list: Any = None, *args: Any, **options: Any) -> RObject:
        references = [] if reference_list is None else reference_list
        start = self.file.tell()
        flags = int.from_bytes(self.file.read(4))
        code = flags & 0xFF
        # Within bytecode the caller has read the type, and unless it is 0 what follows is no word of flags.
        is_in_bytecode = options.get("info_int") not in (None, 0, code)
        if is_in_bytecode or code not in _STEPPED_OVER:
            self.file.seek(start)
            return super().parse_R_object(references, *args, **options)
        nothing = RObject(RObjectInfo(RObjectType.NILVALUE, False, False, False, 0, 0), None, None)
        if code == _RAW:
            self.file.read(self.parse_int())
        if code in _NAMED_ENVIRONMENTS:
            self.parse_int()
            for _ in range(self.parse_int()):
                self.parse_R_object(references)
        if code in (_WEAK_REFERENCE, *_NAMED_ENVIRONMENTS):
            references.append(nothing)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return nothing
