// A block makes TileRows by TileColumns of the result, a panel of weights at a time.
template <unsigned TileRows, unsigned TileColumns>
__global__ void matmul(const float* x, const float* weight, const float* bias,
                       const float* residual, float* out, unsigned m, unsigned n, unsigned k,
                       unsigned activation) {
  constexpr unsigned kPanelDepth = 24 * 1024 / sizeof(PanelRow);
  PanelRow panel[kPanelDepth];
  PanelRow sums[TileRows];
  const size_t firstRow = size_t{blockIdx.y} * TileRows;
  const unsigned rows = atMost(m - firstRow, TileRows);
  const unsigned firstColumn = blockIdx.x * TileColumns;
  const unsigned endColumn = firstColumn + atMost(n - firstColumn, TileColumns);
  const unsigned passes = (rows + kRowsAtOnce - 1) / kRowsAtOnce;
  const size_t prefetchStep = (sizeof(PanelRow) + passes - 1) / passes;

  for (size_t column = firstColumn; column < endColumn; column += kPanelWidth) {
    const unsigned width = atMost(endColumn - column, kPanelWidth);
    for (unsigned row = 0; row < rows; ++row) sums[row] = {};
    for (size_t done = 0; done < k; done += kPanelDepth) {
      const unsigned depth = atMost(k - done, kPanelDepth);
      transposeInto(panel, weight + column * k + done, k, width, depth);
      // With few rows, waiting for the next panel's weights would take as long as using these.
      const size_t next = (column + kPanelWidth) * k + done * kPanelWidth;
      const Prefetch ahead{uintptr_t(weight) + next * sizeof(float), prefetchStep};
      multiplyPanel(sums, {x + firstRow * k + done, k, 1}, rows, panel, depth, ahead);
    }

    for (unsigned row = 0; row < rows; ++row) {
      for (unsigned lane = 0; lane < width; lane += kLanes) {
        const size_t at = (firstRow + row) * n + column + lane;
        Lanes value = sums[row].part[lane / kLanes];
        if (bias) value += load(bias + column + lane, width - lane);
        value = activate(value, activation);
        if (residual) value += load(residual + at, width - lane);
        store(out + at, width - lane, value);
      }
    }
  }
}
