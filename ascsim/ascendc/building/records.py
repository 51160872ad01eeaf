"""Ascend C's parameter records, as a table that their C++ is generated from.

Fields are in the order of the vendor's longest constructor, which is also the order in which `calls/` gets them.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Record(NamedTuple):
    name: str  # with `<T>` if it is a template
    fields: str  # `type name=default`, between commas; `a|b` is one field with two names
    constructors: tuple[int | str, ...] = ()  # the first so many fields, or their names; by default, all
    unread: str = ""  # reserved fields, which kernels may set but which are not sent


_FILTER = "u8 strideW=1, u8 strideH=1, u8 filterW=1, u8 filterH=1, u8 dilationFilterW=1, u8 dilationFilterH=1"
_FILTER_FLAGS = "bool filterSizeW, bool filterSizeH, bool fMatrixCtrl"
_REPEAT_MODES = "u32 blockNumber=8, bool repeatStrideMode, bool strideSizeMode"
_SOURCE_STRIDES = f"{_REPEAT_MODES}, u8 src0BlkStride=1, u8 src1BlkStride=1, u8 src0RepStride=8, u8 src1RepStride=8"
_SQUARES = "u16 startIndex, u8 repeatTimes, u16 srcStride, u16 dstGap, u16 dstFracGap"

# `w16` and `w32` are unsigned fields of that width, which the 950 has wider.
RECORDS = (
    Record(
        "UnaryRepeatParams",
        "u16 dstBlkStride=1, u16 srcBlkStride=1, u8 dstRepStride=8, u8 srcRepStride=8",
        (4, 5),
        f"bool halfBlock, {_REPEAT_MODES}",
    ),
    Record(
        "BinaryRepeatParams",
        "u8 dstBlkStride=1, u8 src0BlkStride=1, u8 src1BlkStride=1, u8 dstRepStride=8, u8 src0RepStride=8, "
        "u8 src1RepStride=8",
        unread=_REPEAT_MODES,
    ),
    Record("BrcbRepeatParams", "u16 dstBlkStride=1, u16 dstRepStride=8", unread=_SOURCE_STRIDES),
    Record("CopyRepeatParams", "u16 dstStride, u16 srcStride, u16 dstRepeatSize=8, u16 srcRepeatSize=8"),
    Record("GatherMaskParams", "u8 src0BlockStride=1, u16 repeatTimes, u16 src0RepeatStride=8, u8 src1RepeatStride=8"),
    Record(
        "TransDataTo5HDParams",
        "bool dstHighHalf, bool srcHighHalf, u8 repeatTimes=1, u16 dstRepStride, u16 srcRepStride",
    ),
    Record("GatherRepeatParams", "u8 dstBlkStride=1, u16 dstRepStride=8", unread=_SOURCE_STRIDES),
    Record(
        "TransposeParamsExt",
        "u16 nSize, u16 cSize, u16 hSize, u16 wSize, TransposeType transposeType=TransposeType::TRANSPOSE_ND2ND_B16",
    ),
    Record("VdeqInfo", "float vdeqScale[16], i16 vdeqOffset[16], bool vdeqSignMode[16]"),
    Record("MrgSort4Info", "u16 elementLengths[4], bool ifExhaustedSuspension, u16 validBit, u16 repeatTimes=1"),
    Record("SliceInfo", "u32 startIndex, u32 endIndex=31, u32 stride, u32 burstLen=32, u32 shapeValue", (4, 5)),
    Record(
        "Nz2NdParamsFull",
        "u16 ndNum=1, u16 nValue, u16 dValue, u16 srcNdMatrixStride=1, u16 srcNStride, u16 dstDStride, "
        "u16 dstNdMatrixStride=1",
    ),
    Record("Nz2DnParams", "u16 dnNum=1, u16 srcNzMatrixStride, u32 dstDnMatrixStride, u16 srcNzC0Stride"),
    Record("DataCopyParams", "u16 blockCount=1, u16 blockLen, u16 srcStride|srcGap, u16 dstStride|dstGap"),
    Record("DataCopyExtParams", "u16 blockCount=1, u32 blockLen, w32 srcStride, w32 dstStride, u32 rsv"),
    Record("DataCopyPadParams", "bool isPad, u8 leftPadding, u8 rightPadding, u64 paddingValue"),
    Record("DataCopyPadExtParams<T>", "bool isPad, u8 leftPadding, u8 rightPadding, T paddingValue"),
    Record(
        "DataCopyEnhancedParams",
        "BlockMode blockMode, DeqScale deqScale, u64 deqValue, u8 sidStoreMode, bool isRelu, pad_t padMode, "
        "u64 padValue, u64 deqTensorAddr",
        (7,),
    ),
    Record(
        "Nd2NzParams",
        "u16 ndNum, u16 nValue, w16 dValue, w16 srcNdMatrixStride, w16 srcDValue, u16 dstNzC0Stride, "
        "u16 dstNzNStride, w16 dstNzMatrixStride",
    ),
    Record(
        "LoadData2DParams",
        "u16 startIndex, u8 repeatTimes, u16 srcStride, u8 sid, u16 dstGap, bool ifTranspose, u8 addrMode",
    ),
    Record(
        "LoadData2DParamsV2",
        "u32 mStartPosition, u32 kStartPosition, u16 mStep, u16 kStep, i32 srcStride, u16 dstStride, "
        "bool ifTranspose, u8 sid",
    ),
    Record("LoadData2dTransposeParams", f"{_SQUARES}, u8 addrMode", (5, 6)),
    Record("LoadData2dTransposeParamsV2", f"{_SQUARES}, u16 srcFracGap, u8 addrMode", (6, 7)),
    Record(
        "LoadData3DParamsV2<T>",
        "u8 padList[4], u16 l1H, u16 l1W, u16 channelSize, u16 kExtension, u16 mExtension, u16 kStartPt, "
        f"u16 mStartPt, {_FILTER}, bool enTranspose, bool enSmallK, T padValue, {_FILTER_FLAGS}",
        (17, 20),
    ),
    Record(
        "LoadData3DParamsV2Pro",
        f"u16 channelSize, bool enTranspose, bool enSmallK, {_FILTER_FLAGS}, u64 extConfig, "
        "u64 filterConfig=0x10101010101",
    ),
    Record("LoadDataRepeatParam", "u16 repeatStride, u8 repeatTime=1, u8 repeatMode", unread="u8 reserved"),
    Record("LoadDataRepeatParamWithStride", "u16 repeatStride, u8 repeatTime=1, u8 repeatMode, u16 dstStride"),
    Record(
        "InitConstValueParams<T>",
        "u16 repeatTimes, u16 blockNum, u16 dstGap, T initValue",
        (4, "repeatTimes initValue"),
    ),
    Record(
        "MmadParams",
        "u16 m, u16 n, u16 k, u8 unitFlag, bool cmatrixSource, bool cmatrixInitVal=true, bool isBias, "
        "bool kDirectionAlign, bool disableGemv, i32 fmOffset, bool enSsparse, bool enWinogradA, bool enWinogradB",
        (6, "m n k isBias fmOffset enSsparse enWinogradA enWinogradB"),
    ),
    Record(
        "FixpipeParamsV220",
        "u16 nSize, u16 mSize, u16 srcStride, u32 dstStride, bool reluEn, QuantMode_t quantPre, u64 deqScalar, "
        "u16 ndNum=1, u16 srcNdStride, u16 dstNdStride, u8 unitFlag, bool isChannelSplit",
        (5, 11, 12),
    ),
    Record(
        "DataCopyCO12DstParams",
        "u16 nSize, u16 mSize, u32 dstStride, u16 srcStride, QuantMode_t quantPre, u8 reluPre, bool channelSplit, "
        "bool nz2ndEn, u8 unitFlag, u8 clipReluPre, u8 eltWiseOp, u8 sid",
        (8,),
    ),
)

_FIELD = re.compile(r"(?P<type>\w+) (?P<name>\w+)(?:\|(?P<alias>\w+))?(?P<length>\[\d+\])?(?:=(?P<default>[\w:]+))?")


def _type_of(field: re.Match[str]) -> str:
    if not (short := re.fullmatch(r"([uiw])(\d+)", field["type"])):
        return field["type"]
    plain = f"{'' if short[1] == 'i' else 'u'}int{short[2]}_t"
    return f"std::conditional_t<ASCSIM_ARCH == 3510, int64_t, {plain}>" if short[1] == "w" else plain


def _constructor(name: str, fields: list[re.Match[str]]) -> str:
    parameters = ", ".join(f"const {_type_of(field)} {field['name']}In{field['length'] or ''}" for field in fields)
    steps = [
        f"for (int i = 0; i < {field['length'][1:-1]}; ++i) {field['name']}[i] = {field['name']}In[i];"
        if field["length"]
        else f"{field['name']} = {field['name']}In;"
        for field in fields
    ]
    return f"    constexpr {name}({parameters}) {{ {' '.join(steps)} }}"


def _member(field: re.Match[str]) -> str:
    kind = _type_of(field)
    member = f"{kind} {field['name']}{field['length'] or ''} = {{{field['default'] or ''}}};"
    return f"    union {{ {member} {kind} {field['alias']}; }};" if field["alias"] else f"    {member}"


def struct_lines(record: Record) -> Iterator[str]:
    name = record.name.removesuffix("<T>")
    sent = [field["name"] for field in _FIELD.finditer(record.fields)]
    fields = {field["name"]: field for field in _FIELD.finditer(f"{record.fields}, {record.unread}")}
    yield f"{'template <class T> ' * (name != record.name)}struct {name} {{"
    yield f"    constexpr {name}() {{}}"
    for taken in record.constructors or (len(sent),):
        names = list(fields)[:taken] if isinstance(taken, int) else taken.split()
        yield _constructor(name, [fields[each] for each in names])
    yield from map(_member, fields.values())
    yield f"    void put_into(ascsim::Message& message) const {{ message.record({', '.join(sent)}); }}"
    yield "};"
