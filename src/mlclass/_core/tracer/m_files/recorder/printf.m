function printf(template, varargin)
  % Record the arguments as an output, and discard the text.
  mlclass_output("print", varargin, "printf", template);
end
