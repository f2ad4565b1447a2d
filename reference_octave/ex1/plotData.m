function plotData(x, y)
  % Scatter profit y against population x, both m x 1, in a new figure.
  figure();
  plot(x, y, "rx", "MarkerSize", 10);
  xlabel("City population (10,000s)");
  ylabel("Profit ($10,000s)");
end
