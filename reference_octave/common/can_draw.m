function yes = can_draw()
  % Whether this Octave has a graphics toolkit. Without one, figure and plot raise errors.
  yes = !isempty(available_graphics_toolkits());
end
