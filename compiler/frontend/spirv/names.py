"""The specification's names for what a kernel module may ask for, so that a refusal can say it."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.grammar import numbered

CAPABILITY_NAMES = numbered("""
    0:Matrix Shader Geometry Tessellation Addresses Linkage Kernel Vector16 Float16Buffer Float16
    Float64 Int64 Int64Atomics ImageBasic ImageReadWrite ImageMipmap 17:Pipes Groups DeviceEnqueue
    LiteralSampler AtomicStorage Int16 TessellationPointSize GeometryPointSize ImageGatherExtended
    27:StorageImageMultisample UniformBufferArrayDynamicIndexing SampledImageArrayDynamicIndexing
    StorageBufferArrayDynamicIndexing StorageImageArrayDynamicIndexing ClipDistance CullDistance
    ImageCubeArray SampleRateShading ImageRect SampledRect GenericPointer Int8 InputAttachment
    SparseResidency MinLod Sampled1D Image1D SampledCubeArray SampledBuffer ImageBuffer
    ImageMSArray StorageImageExtendedFormats ImageQuery DerivativeControl InterpolationFunction
    TransformFeedback GeometryStreams StorageImageReadWithoutFormat StorageImageWriteWithoutFormat
    MultiViewport SubgroupDispatch NamedBarrier PipeStorage GroupNonUniform GroupNonUniformVote
    GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle
    GroupNonUniformShuffleRelative GroupNonUniformClustered GroupNonUniformQuad ShaderLayer
    ShaderViewportIndex UniformDecoration 4166:TileImageColorReadAccessEXT
    TileImageDepthReadAccessEXT TileImageStencilReadAccessEXT 4212:Float8EXT
    Float8CooperativeMatrixEXT 4423:SubgroupBallotKHR 4431:SubgroupVoteKHR
    4433:StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16
    StorageInputOutput16 DeviceGroup 4447:SampleMaskPostDepthCoverage StorageBuffer8BitAccess
    UniformAndStorageBuffer8BitAccess StoragePushConstant8 4464:DenormPreserve DenormFlushToZero
    SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ 4473:UntypedPointersKHR
    5055:ShaderClockKHR 5087:QuadControlKHR 5112:Int4TypeINTEL 5114:Int4CooperativeMatrixINTEL
    5116:BFloat16TypeKHR BFloat16DotProductKHR BFloat16CooperativeMatrixKHR 5120:AbortKHR
    5128:DescriptorHeapEXT 5146:ConstantDataKHR 5156:PoisonFreezeKHR 5284:FragmentBarycentricKHR
    5297:GroupNonUniformPartitionedEXT 5304:UniformTexelBufferArrayDynamicIndexing
    StorageTexelBufferArrayDynamicIndexing 5345:VulkanMemoryModel VulkanMemoryModelDeviceScope
    5425:LongVectorEXT Shader64BitIndexingEXT 5568:SubgroupShuffleINTEL SubgroupBufferBlockIOINTEL
    SubgroupImageBlockIOINTEL 5579:SubgroupImageMediaBlockIOINTEL 5582:RoundToInfinityINTEL
    FloatingPointModeINTEL IntegerFunctions2INTEL 5603:FunctionPointersINTEL
    IndirectReferencesINTEL 5606:AsmINTEL 5612:AtomicFloat32MinMaxEXT AtomicFloat64MinMaxEXT
    5616:AtomicFloat16MinMaxEXT VectorComputeINTEL 5619:VectorAnyINTEL 5629:ExpectAssumeKHR
    5696:SubgroupAvcMotionEstimationINTEL SubgroupAvcMotionEstimationIntraINTEL
    SubgroupAvcMotionEstimationChromaINTEL 5817:VariableLengthArrayINTEL
    5821:FunctionFloatControlINTEL 5824:FPGAMemoryAttributesALTERA 5837:FPFastMathModeINTEL
    5844:ArbitraryPrecisionIntegersALTERA ArbitraryPrecisionFloatingPointALTERA
    5886:UnstructuredLoopControlsINTEL 5888:FPGALoopControlsALTERA 5892:KernelAttributesINTEL
    5897:FPGAKernelAttributesINTEL FPGAMemoryAccessesALTERA 5904:FPGAClusterAttributesALTERA
    5906:LoopFuseALTERA 5908:FPGADSPControlALTERA 5910:MemoryAccessAliasingINTEL
    5916:FPGAInvocationPipeliningAttributesALTERA 5920:FPGABufferLocationALTERA
    5922:ArbitraryPrecisionFixedPointALTERA 5935:USMStorageClassesALTERA
    5939:RuntimeAlignedAttributeALTERA 5943:IOPipesALTERA 5945:BlockingPipesALTERA
    5948:FPGARegALTERA 6016:DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked
    DotProduct RayCullMaskKHR 6022:CooperativeMatrixKHR 6024:ReplicatedCompositesEXT
    BitInstructions GroupNonUniformRotateKHR 6029:FloatControls2 FMAKHR 6033:AtomicFloat32AddEXT
    AtomicFloat64AddEXT 6089:LongCompositesINTEL 6094:OptNoneEXT AtomicFloat16AddEXT
    6114:DebugInfoModuleINTEL BFloat16ConversionINTEL 6141:SplitBarrierINTEL
    6144:ArithmeticFenceEXT 6150:FPGAClusterAttributesV2ALTERA 6161:FPGAKernelAttributesv2INTEL
    TaskSequenceALTERA 6169:FPMaxErrorINTEL 6171:FPGALatencyControlALTERA
    6174:FPGAArgumentInterfacesALTERA 6187:GlobalVariableHostAccessINTEL
    6189:GlobalVariableFPGADecorationsALTERA 6220:SubgroupBufferPrefetchINTEL
    6228:Subgroup2DBlockIOINTEL Subgroup2DBlockTransformINTEL Subgroup2DBlockTransposeINTEL
    6236:SubgroupMatrixMultiplyAccumulateINTEL 6241:TernaryBitwiseFunctionINTEL
    6243:UntypedVariableLengthArrayINTEL 6245:SpecConditionalINTEL FunctionVariantsINTEL
    6400:GroupUniformArithmeticKHR 6425:TensorFloat32RoundingINTEL 6427:MaskedGatherScatterINTEL
    6441:CacheControlsINTEL 6460:RegisterLimitsINTEL 6528:BindlessImagesINTEL
    6912:DotProductFloat16AccFloat32VALVE DotProductFloat16AccFloat16VALVE
    DotProductBFloat16AccVALVE DotProductFloat8AccFloat32VALVE
""")

DECORATION_NAMES = numbered("""
    0:RelaxedPrecision SpecId 4:RowMajor ColMajor ArrayStride MatrixStride 10:CPacked BuiltIn
    19:Restrict Aliased Volatile Constant Coherent NonWritable NonReadable Uniform UniformId
    SaturatedConversion 35:Offset 38:FuncParamAttr FPRoundingMode FPFastMathMode LinkageAttributes
    NoContraction 44:Alignment MaxByteOffset AlignmentId MaxByteOffsetId
    4216:SaturatedToLargestFloat8NormalConversionEXT 4469:NoSignedWrap NoUnsignedWrap
    5124:ArrayStrideIdEXT OffsetIdEXT 5145:UTFEncodedKHR 5285:PerVertexKHR 5300:NonUniform
    5599:SIMTCallINTEL 5602:ReferencedIndirectlyINTEL 5607:ClobberINTEL SideEffectsINTEL
    5624:VectorComputeVariableINTEL FuncParamIOKindINTEL VectorComputeFunctionINTEL StackCallINTEL
    GlobalVariableOffsetINTEL 5634:CounterBuffer UserSemantic UserTypeGOOGLE
    5822:FunctionRoundingModeINTEL FunctionDenormModeINTEL 5914:AliasScopeINTEL NoAliasINTEL
    5921:BufferLocationALTERA 6080:FunctionFloatingPointModeINTEL 6085:SingleElementVectorINTEL
    6087:VectorComputeCallableFunctionINTEL 6140:MediaBlockIOINTEL 6170:FPMaxErrorDecorationINTEL
    6188:HostAccessINTEL 6247:ConditionalINTEL 6442:CacheControlLoadINTEL CacheControlStoreINTEL
""")

MODE_NAMES = numbered("""
    17:LocalSize LocalSizeHint 30:VecTypeHint ContractionOff 33:Initializer Finalizer SubgroupSize
    SubgroupsPerWorkgroup SubgroupsPerWorkgroupId LocalSizeId LocalSizeHintId
    4169:NonCoherentColorAttachmentReadEXT NonCoherentDepthAttachmentReadEXT
    NonCoherentStencilAttachmentReadEXT 4446:PostDepthCoverage 4459:DenormPreserve
    DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ
    5088:QuadDerivativesKHR RequireFullQuadsKHR 5157:ArithmeticPoisonKHR
    5427:Shader64BitIndexingEXT 5618:SharedLocalMemorySizeINTEL 5620:RoundingModeRTPINTEL
    RoundingModeRTNINTEL FloatingPointModeALTINTEL FloatingPointModeIEEEINTEL
    5893:MaxWorkgroupSizeINTEL MaxWorkDimINTEL NoGlobalOffsetINTEL NumSIMDWorkitemsINTEL
    5903:SchedulerTargetFmaxMhzINTEL 6028:FPFastMathDefault 6154:StreamingInterfaceINTEL
    6160:RegisterMapInterfaceINTEL 6417:NamedBarrierCountINTEL 6461:MaximumRegistersINTEL
    MaximumRegistersIdINTEL NamedMaximumRegistersINTEL
""")
