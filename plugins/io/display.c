/* SOFA's components that only draw, light, film or log. Scenes may hold them, to no effect. */
#include <abut/abut.h>

static const abut_component_type picture = {
    .name = "OglModel",
    .help = "A model for display; it, and a mapping into it, have no effect",
    .aliases = "VisualModel VisualModelImpl OglShaderVisualModel DataDisplay MergeVisualModels PointSplatModel "
               "SlicedVolumetricModel CylinderVisualModel VisualPointCloud OglCylinderModel OglTetrahedralModel",
    .interface_id = ABUT_VISUAL_MODEL_ID,
    .flags = ABUT_DISPLAY,
};

static const abut_component_type setting = {
    .name = "VisualStyle",
    .help = "A light, camera, shader or setting for display; it has no effect",
    .aliases = "APIVersion AddFrameButtonSetting AddRecordedCameraButtonSetting AttachBodyButtonSetting "
               "BackgroundSetting Camera ClipPlane CompositingVisualLoop ConstraintAttachButtonSetting "
               "DefaultVisualManagerLoop DirectionalLight FileMessageHandlerComponent FixPickedParticleButtonSetting "
               "InfoComponent InteractiveCamera LightManager LineAxis MessageHandlerComponent MouseInteractor "
               "OglColorMap OglFloat2Attribute OglFloat2Variable OglFloat3Attribute OglFloat3Variable "
               "OglFloat4Attribute OglFloat4Variable OglFloatAttribute OglFloatVariable OglFloatVector2Variable "
               "OglFloatVector3Variable OglFloatVector4Variable OglFloatVectorVariable OglGrid OglInt2Attribute "
               "OglInt2Variable OglInt3Attribute OglInt3Variable OglInt4Attribute OglInt4Variable OglIntAttribute "
               "OglIntVariable OglIntVector2Variable OglIntVector3Variable OglIntVector4Variable "
               "OglIntVectorVariable OglLabel OglLineAxis OglMatrix2Variable OglMatrix2x3Variable "
               "OglMatrix2x4Variable OglMatrix3Variable OglMatrix3x2Variable OglMatrix3x4Variable OglMatrix4Variable "
               "OglMatrix4VectorVariable OglMatrix4x2Variable OglMatrix4x3Variable OglOITShader OglRenderingSRGB "
               "OglSceneFrame OglShader OglShaderDefineMacro OglShadowShader OglTexture OglTexture2D "
               "OglTexturePointer OglUInt2Attribute OglUInt3Attribute OglUInt4Attribute OglUIntAttribute OglViewport "
               "OrderIndependentTransparencyManager PositionalLight PostProcessManager RecordedCamera SpotLight "
               "StartNavigationButtonSetting StatsSetting TextureInterpolation TrailRenderer ViewerSetting "
               "Visual3DText VisualBoundingBox VisualGrid VisualManagerPass VisualManagerSecondaryPass "
               "VisualTransform VisualVectorField",
    .flags = ABUT_DISPLAY,
};

ABUT_PLUGIN("display", ABUT_COMPONENTS(&picture, &setting));
