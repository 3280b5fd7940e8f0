<?xml version="1.0" encoding="UTF-8"?>
<m:Structure xmlns:m="http://www.sdmx.org/resources/sdmxml/schemas/v2_1/message" xmlns:s="http://www.sdmx.org/resources/sdmxml/schemas/v2_1/structure" xmlns:c="http://www.sdmx.org/resources/sdmxml/schemas/v2_1/common" xmlns:f="http://www.sdmx.org/resources/sdmxml/schemas/v2_1/message/footer">
<m:Header><m:ID>MESSAGE12</m:ID><m:Test>true</m:Test><m:Prepared>2026-01-01T00:00:00Z</m:Prepared><m:Sender id="TEST"/></m:Header>
<m:Structures>
<s:Dataflows><s:Dataflow id="jobs" agencyID="TEST" version="1.0"><c:Annotations><c:Annotation><c:AnnotationTitle>2026-02-02T11:00:00+0100</c:AnnotationTitle><c:AnnotationType>UPDATE_DATA</c:AnnotationType></c:Annotation><c:Annotation><c:AnnotationTitle>2026-02-02T11:00:00+0100</c:AnnotationTitle><c:AnnotationType>LAST_UPDATE</c:AnnotationType></c:Annotation></c:Annotations><c:Name xml:lang="en">Employment by sex</c:Name><s:Structure><Ref id="jobs" agencyID="TEST" version="1.0" class="DataStructure"/></s:Structure></s:Dataflow>
</s:Dataflows>
<s:Codelists><s:Codelist id="CL_SEX" agencyID="TEST" version="1.0"><c:Name xml:lang="en">Sex</c:Name>
<s:Code id="F"><c:Name xml:lang="en">Females</c:Name></s:Code>
<s:Code id="M"><c:Name xml:lang="en">Males</c:Name></s:Code>
</s:Codelist>
<s:Codelist id="CL_GEO" agencyID="TEST" version="1.0"><c:Name xml:lang="en">Reporting country</c:Name>
<s:Code id="DE"><c:Name xml:lang="en">Germany</c:Name></s:Code>
<s:Code id="FR"><c:Name xml:lang="en">France</c:Name></s:Code>
<s:Code id="NA"><c:Name xml:lang="en">Namibia</c:Name></s:Code>
</s:Codelist>
<s:Codelist id="CL_OBS_FLAG" agencyID="TEST" version="1.0"><c:Name xml:lang="en">Flag</c:Name>
<s:Code id="p"><c:Name xml:lang="en">provisional</c:Name></s:Code>
</s:Codelist>
</s:Codelists>
<s:Concepts><s:ConceptScheme id="CONCEPTS" agencyID="TEST" version="1.0"><c:Name xml:lang="en">Concepts</c:Name><s:Concept id="sex"><c:Name xml:lang="en">Sex</c:Name></s:Concept>
<s:Concept id="geo"><c:Name xml:lang="en">Reporting country</c:Name></s:Concept>
<s:Concept id="TIME_PERIOD"><c:Name xml:lang="en">Time</c:Name></s:Concept>
<s:Concept id="OBS_FLAG"><c:Name xml:lang="en">Flag</c:Name></s:Concept>
<s:Concept id="OBS_VALUE"><c:Name xml:lang="en">Observation value</c:Name></s:Concept>
</s:ConceptScheme></s:Concepts>
<s:DataStructures><s:DataStructure id="jobs" agencyID="TEST" version="1.0"><c:Name xml:lang="en">Employment by sex</c:Name><s:DataStructureComponents><s:DimensionList>
<s:Dimension id="sex"><s:ConceptIdentity><Ref id="sex" maintainableParentID="CONCEPTS" maintainableParentVersion="1.0" agencyID="TEST" class="Concept"/></s:ConceptIdentity><s:LocalRepresentation><s:Enumeration><Ref id="CL_SEX" agencyID="TEST" version="1.0" class="Codelist"/></s:Enumeration></s:LocalRepresentation></s:Dimension>
<s:Dimension id="geo"><s:ConceptIdentity><Ref id="geo" maintainableParentID="CONCEPTS" maintainableParentVersion="1.0" agencyID="TEST" class="Concept"/></s:ConceptIdentity><s:LocalRepresentation><s:Enumeration><Ref id="CL_GEO" agencyID="TEST" version="1.0" class="Codelist"/></s:Enumeration></s:LocalRepresentation></s:Dimension>
<s:TimeDimension id="TIME_PERIOD"><s:ConceptIdentity><Ref id="TIME_PERIOD" maintainableParentID="CONCEPTS" maintainableParentVersion="1.0" agencyID="TEST" class="Concept"/></s:ConceptIdentity></s:TimeDimension>
</s:DimensionList><s:AttributeList>
<s:Attribute id="OBS_FLAG"><s:ConceptIdentity><Ref id="OBS_FLAG" maintainableParentID="CONCEPTS" maintainableParentVersion="1.0" agencyID="TEST" class="Concept"/></s:ConceptIdentity><s:LocalRepresentation><s:Enumeration><Ref id="CL_OBS_FLAG" agencyID="TEST" version="1.0" class="Codelist"/></s:Enumeration></s:LocalRepresentation><s:AttributeRelationship><s:PrimaryMeasure><Ref id="OBS_VALUE"/></s:PrimaryMeasure></s:AttributeRelationship></s:Attribute>
</s:AttributeList><s:MeasureList>
<s:PrimaryMeasure id="OBS_VALUE"><s:ConceptIdentity><Ref id="OBS_VALUE" maintainableParentID="CONCEPTS" maintainableParentVersion="1.0" agencyID="TEST" class="Concept"/></s:ConceptIdentity></s:PrimaryMeasure>
</s:MeasureList></s:DataStructureComponents></s:DataStructure></s:DataStructures>
</m:Structures></m:Structure>
