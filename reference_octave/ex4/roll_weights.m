function Thetas = roll_weights(nn_params, sizes)
  % Cut the unrolled nn_params back into a cell of weight matrices.
  %
  % sizes counts the units in each layer, input first; Thetas{l} is sizes(l+1) x (sizes(l) + 1).
  Thetas = cell(1, numel(sizes) - 1);
  used = 0;
  for l = 1:numel(Thetas)
    count = sizes(l + 1) * (sizes(l) + 1);
    Thetas{l} = reshape(nn_params(used + 1:used + count), sizes(l + 1), []);
    used += count;
  end
end
