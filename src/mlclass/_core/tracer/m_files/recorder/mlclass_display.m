function mlclass_display(name, value)
  % Record the display of `value`, as a statement `name` without a semicolon does.
  if isobject(value) || is_function_handle(value)  % a class may have its own method
    display(value);
  else
    mlclass_output("print", {value}, "display", name);
  end
end
