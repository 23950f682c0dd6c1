<PAMDataset>
  <PAMRasterBand band="1">
    <Description>slope</Description>
    <Histograms>
      <HistItem>
        <HistMin>1.088457837700844</HistMin>
        <HistMax>1.102405175566673</HistMax>
        <BucketCount>4</BucketCount>
        <IncludeOutOfRange>0</IncludeOutOfRange>
        <Approximate>0</Approximate>
        <HistCounts>1|0|0|3</HistCounts>
      </HistItem>
    </Histograms>
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">1.0898525714874</MDI>
      <MDI key="STATISTICS_MAXIMUM">1.1010104417801</MDI>
      <MDI key="STATISTICS_MEAN">1.0982209146023</MDI>
      <MDI key="STATISTICS_STDDEV">0.0048314651502766</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
  <PAMRasterBand band="2">
    <Description>slope_low</Description>
    <Histograms>
      <HistItem>
        <HistMin>0.8243574872612953</HistMin>
        <HistMax>0.837674580514431</HistMax>
        <BucketCount>4</BucketCount>
        <IncludeOutOfRange>0</IncludeOutOfRange>
        <Approximate>0</Approximate>
        <HistCounts>1|0|0|3</HistCounts>
      </HistItem>
    </Histograms>
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">0.82568919658661</MDI>
      <MDI key="STATISTICS_MAXIMUM">0.83634287118912</MDI>
      <MDI key="STATISTICS_MEAN">0.83367942273617</MDI>
      <MDI key="STATISTICS_STDDEV">0.0046131592183981</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
  <PAMRasterBand band="3">
    <Description>slope_high</Description>
    <Histograms>
      <HistItem>
        <HistMin>1.332614704966545</HistMin>
        <HistMax>1.349676683545113</HistMax>
        <BucketCount>4</BucketCount>
        <IncludeOutOfRange>0</IncludeOutOfRange>
        <Approximate>0</Approximate>
        <HistCounts>1|0|0|3</HistCounts>
      </HistItem>
    </Histograms>
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">1.3343209028244</MDI>
      <MDI key="STATISTICS_MAXIMUM">1.3479704856873</MDI>
      <MDI key="STATISTICS_MEAN">1.3445580899715</MDI>
      <MDI key="STATISTICS_STDDEV">0.0059104427551461</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
  <PAMRasterBand band="4">
    <Description>p</Description>
  </PAMRasterBand>
  <PAMRasterBand band="5">
    <Description>significant</Description>
  </PAMRasterBand>
  <PAMRasterBand band="6">
    <Description>tau</Description>
  </PAMRasterBand>
  <PAMRasterBand band="7">
    <Description>z</Description>
  </PAMRasterBand>
  <PAMRasterBand band="8">
    <Description>level</Description>
  </PAMRasterBand>
  <PAMRasterBand band="9">
    <Description>n</Description>
  </PAMRasterBand>
</PAMDataset>
