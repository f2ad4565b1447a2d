function plot_learning_rates(alphas, J_histories, diverged)
  % Cost against step in a new figure, for each rate of learning_rate_sweep that converges.
  figure();
  semilogy(J_histories(:, !diverged), "LineWidth", 2);
  xlabel("Step");
  ylabel("Cost J");
  legend(num2str(alphas(!diverged)(:)), "Location", "eastoutside");
end
