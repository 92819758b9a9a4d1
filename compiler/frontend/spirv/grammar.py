"""The numbers that the SPIR-V specification gives to names."""

from __future__ import annotations

from enum import IntEnum

from lanecl.compiler.ir.types import CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE


def numbered(listing: str) -> dict[int, str]:
    """Counts through the names of `listing`; `7:name` restarts the count."""
    names, number = {}, 0
    for entry in listing.split():
        start, _, name = entry.rpartition(":")
        number = int(start) if start else number + 1
        names[number] = name
    return names


# An instruction has a type and a result, or only a result (`=`), or neither (`!`).
OPCODES = numbered("""
    0:Nop! Undef SourceContinued! Source! SourceExtension! Name! MemberName! String= Line!
    10:Extension! ExtInstImport= ExtInst 14:MemoryModel! EntryPoint! ExecutionMode! Capability!
    19:TypeVoid= TypeBool= TypeInt= TypeFloat= TypeVector= TypeMatrix= TypeImage= TypeSampler=
    TypeSampledImage= TypeArray= TypeRuntimeArray= TypeStruct= TypeOpaque= TypePointer=
    TypeFunction= TypeEvent= TypeDeviceEvent= TypeReserveId= TypeQueue= TypePipe=
    TypeForwardPointer! 41:ConstantTrue ConstantFalse Constant ConstantComposite ConstantSampler
    ConstantNull 48:SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite
    SpecConstantOp 54:Function FunctionParameter FunctionEnd! FunctionCall 59:Variable
    ImageTexelPointer Load Store! CopyMemory! CopyMemorySized! AccessChain InBoundsAccessChain
    PtrAccessChain ArrayLength GenericPtrMemSemantics InBoundsPtrAccessChain Decorate!
    MemberDecorate! DecorationGroup= GroupDecorate! GroupMemberDecorate! 77:VectorExtractDynamic
    VectorInsertDynamic VectorShuffle CompositeConstruct CompositeExtract CompositeInsert
    CopyObject Transpose 86:SampledImage ImageSampleImplicitLod ImageSampleExplicitLod
    95:ImageFetch ImageGather ImageDrefGather ImageRead ImageWrite! Image ImageQueryFormat
    ImageQueryOrder ImageQuerySizeLod ImageQuerySize ImageQueryLod ImageQueryLevels
    ImageQuerySamples 109:ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert
    FConvert QuantizeToF16 ConvertPtrToU SatConvertSToU SatConvertUToS ConvertUToPtr
    PtrCastToGeneric GenericCastToPtr GenericCastToPtrExplicit Bitcast 126:SNegate FNegate IAdd
    FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem FMod VectorTimesScalar
    MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix OuterProduct Dot
    IAddCarry ISubBorrow UMulExtended SMulExtended 154:Any All IsNan IsInf IsFinite IsNormal
    SignBitSet LessOrGreater Ordered Unordered LogicalEqual LogicalNotEqual LogicalOr LogicalAnd
    LogicalNot Select IEqual INotEqual UGreaterThan SGreaterThan UGreaterThanEqual
    SGreaterThanEqual ULessThan SLessThan ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual
    FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan
    FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual
    194:ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd
    Not BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount 224:ControlBarrier!
    MemoryBarrier! 227:AtomicLoad AtomicStore! AtomicExchange AtomicCompareExchange
    AtomicCompareExchangeWeak AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin
    AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor 245:Phi LoopMerge!
    SelectionMerge! Label= Branch! BranchConditional! Switch! Kill! Return! ReturnValue!
    Unreachable! LifetimeStart! LifetimeStop! 259:GroupAsyncCopy GroupWaitEvents! GroupAll
    GroupAny GroupBroadcast GroupIAdd GroupFAdd GroupFMin GroupUMin GroupSMin GroupFMax
    GroupUMax GroupSMax 274:ReadPipe WritePipe ReservedReadPipe ReservedWritePipe
    ReserveReadPipePackets ReserveWritePipePackets CommitReadPipe! CommitWritePipe!
    IsValidReserveId GetNumPipePackets GetMaxPipePackets GroupReserveReadPipePackets
    GroupReserveWritePipePackets GroupCommitReadPipe! GroupCommitWritePipe! 291:EnqueueMarker
    EnqueueKernel GetKernelNDrangeSubGroupCount GetKernelNDrangeMaxSubGroupSize
    GetKernelWorkGroupSize GetKernelPreferredWorkGroupSizeMultiple RetainEvent! ReleaseEvent!
    CreateUserEvent IsValidEvent SetUserEventStatus! CaptureEventProfilingInfo! GetDefaultQueue
    BuildNDRange 317:NoLine! AtomicFlagTestAndSet AtomicFlagClear! ImageSparseRead SizeOf
    TypePipeStorage= ConstantPipeStorage CreatePipeFromPipeStorage
    GetKernelLocalSizeForSubgroupCount GetKernelMaxNumSubgroups TypeNamedBarrier=
    NamedBarrierInitialize MemoryNamedBarrier! ModuleProcessed! ExecutionModeId! DecorateId!
    GroupNonUniformElect GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual
    GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformBallot
    GroupNonUniformInverseBallot GroupNonUniformBallotBitExtract GroupNonUniformBallotBitCount
    GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB GroupNonUniformShuffle
    GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown
    GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul GroupNonUniformFMul
    GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin GroupNonUniformSMax
    GroupNonUniformUMax GroupNonUniformFMax GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr
    GroupNonUniformBitwiseXor GroupNonUniformLogicalAnd GroupNonUniformLogicalOr
    GroupNonUniformLogicalXor GroupNonUniformQuadBroadcast GroupNonUniformQuadSwap
    400:CopyLogical PtrEqual PtrNotEqual PtrDiff 4431:GroupNonUniformRotateKHR 4450:SDot UDot
    SUDot SDotAccSat UDotAccSat SUDotAccSat 5056:ReadClockKHR
    5571:SubgroupShuffleINTEL SubgroupShuffleDownINTEL
    SubgroupShuffleUpINTEL SubgroupShuffleXorINTEL SubgroupBlockReadINTEL SubgroupBlockWriteINTEL!
    SubgroupImageBlockReadINTEL SubgroupImageBlockWriteINTEL!
    5614:AtomicFMinEXT AtomicFMaxEXT 5630:AssumeTrueKHR! ExpectKHR DecorateString!
    MemberDecorateString! 5887:LoopControlINTEL! 5911:AliasDomainDeclINTEL= AliasScopeDeclINTEL=
    AliasScopeListDeclINTEL= 6035:AtomicFAddEXT 6090:TypeStructContinuedINTEL!
    ConstantCompositeContinuedINTEL! SpecConstantCompositeContinuedINTEL!
    6145:ArithmeticFenceEXT 6401:GroupIMulKHR
    GroupFMulKHR GroupBitwiseAndKHR GroupBitwiseOrKHR GroupBitwiseXorKHR GroupLogicalAndKHR
    GroupLogicalOrKHR GroupLogicalXorKHR
""")
NUMBERS = {name.rstrip("!="): number for number, name in OPCODES.items()}

OPENCL_STD = numbered("""
    0:acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos
    cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp
    hypot ilogb ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan
    nextafter pow pown powr remainder remquo rint rootn round rsqrt sin sincos sinh sinpi sqrt
    tan tanh tanpi tgamma trunc half_cos half_divide half_exp half_exp2 half_exp10 half_log
    half_log2 half_log10 half_powr half_recip half_rsqrt half_sin half_sqrt half_tan native_cos
    native_divide native_exp native_exp2 native_exp10 native_log native_log2 native_log10
    native_powr native_recip native_rsqrt native_sin native_sqrt native_tan fclamp degrees
    fmax_common fmin_common mix radians step smoothstep sign cross distance length normalize
    fast_distance fast_length fast_normalize 141:s_abs s_abs_diff s_add_sat u_add_sat s_hadd
    u_hadd s_rhadd u_rhadd s_clamp u_clamp clz ctz s_mad_hi u_mad_sat s_mad_sat s_max u_max
    s_min u_min s_mul_hi rotate s_sub_sat u_sub_sat u_upsample s_upsample popcount s_mad24
    u_mad24 s_mul24 u_mul24 vloadn vstoren vload_half vload_halfn vstore_half vstore_half_r
    vstore_halfn vstore_halfn_r vloada_halfn vstorea_halfn vstorea_halfn_r shuffle shuffle2
    printf prefetch bitselect select 201:u_abs u_abs_diff u_mul_hi u_mad_hi
""")


class Decoration(IntEnum):
    SPEC_ID = 1
    PACKED = 10
    BUILT_IN = 11
    RESTRICT = 19
    VOLATILE = 21
    CONSTANT = 22
    SATURATED = 28
    PARAMETER_ATTRIBUTE = 38
    ROUNDING = 39
    FAST_MATH = 40
    LINKAGE = 41
    NO_CONTRACTION = 42
    ALIGNMENT = 44
    MAX_BYTE_OFFSET = 45
    ALIGNMENT_ID = 46
    MAX_BYTE_OFFSET_ID = 47
    NO_SIGNED_WRAP = 4469
    NO_UNSIGNED_WRAP = 4470
    OLD_HOST_ACCESS = 6147  # of SPV_INTEL_global_variable_decorations, which DPC++ still writes
    HOST_ACCESS = 6188


HONOURED_DECORATIONS = frozenset(Decoration)
# These only permit, promise or describe: RelaxedPrecision, Aliased, Coherent, NonWritable,
# NonReadable, Uniform, UniformId, NonUniform, UserSemantic, and
# Intel's alias scopes and cache controls.
HINT_DECORATIONS = frozenset((0, 20, 23, 24, 25, 26, 27, 5300, 5635, 5914, 5915, 6442, 6443))


class Attribute(IntEnum):
    ZERO_EXTEND = 0
    SIGN_EXTEND = 1
    BY_VALUE = 2
    STRUCT_RETURN = 3
    NO_ALIAS = 4
    NO_CAPTURE = 5
    NO_WRITE = 6
    NO_READ_WRITE = 7


class Mode(IntEnum):
    LOCAL_SIZE = 17
    LOCAL_SIZE_HINT = 18
    VECTOR_TYPE_HINT = 30
    CONTRACTION_OFF = 31
    SUB_GROUP_SIZE = 35
    SUB_GROUPS = 36
    SUB_GROUPS_ID = 37
    LOCAL_SIZE_ID = 38
    LOCAL_SIZE_HINT_ID = 39


class Linkage(IntEnum):
    EXPORT = 0
    IMPORT = 1
    ONCE = 2
    INTERNAL = 0x7FFFFFFE  # not the specification's: llvm-spirv writes it for functions of its own


# Storage classes: UniformConstant, Input, Workgroup, CrossWorkgroup, Function and Generic.
ADDRESS_SPACES = {0: CONSTANT, 1: PRIVATE, 4: LOCAL, 5: GLOBAL, 7: PRIVATE, 8: GENERIC}
GROUP_SCOPES = {2: "work_group", 3: "sub_group"}
ROUNDINGS = {0: "_rte", 1: "_rtz", 2: "_rtp", 3: "_rtn"}
