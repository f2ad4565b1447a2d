function K = kernel_by_products(A, B, kernelFunction)
  % kernel_matrix from one matrix product, or [] unless kernelFunction is proved to allow that.
  %
  % It must be a handle to our linearKernel or gaussianKernel, or an anonymous function whose
  % whole text is a call of one with its own two arguments, as in
  % @(x1, x2) gaussianKernel(x1, x2, sigma).
  K = [];
  [name, sigma] = parse_handle(kernelFunction);
  if isempty(name) || !calls_our_code(kernelFunction, name)
    return;
  elseif strcmp(name, "linearKernel")
    K = multiply_rows(A, B);
  elseif isa(sigma, "double") && isscalar(sigma) && isreal(sigma) && abs(log10(sigma)) <= 150
    K = exp(-compute_squared_distances(A, B, sigma) / 2);
  end
end

function [name, sigma] = parse_handle(handle)
  % The name of the kernel that handle forwards to, or "", and the value of its third argument.
  [name, sigma] = deal("", []);
  text = strrep(func2str(handle), " ", "");
  parts = regexp(text, '^@\((\w+),(\w+)\)gaussianKernel\(\1,\2,(.+)\)$', "tokens", "once");
  if regexp(text, '^(@?linearKernel|@\((\w+),(\w+)\)linearKernel\(\2,\3\))$')
    name = "linearKernel";
  elseif !isempty(parts)
    name = "gaussianKernel";
    sigma = read_value(parts{3}, functions(handle).workspace{1});
  end
end

function value = read_value(text, variables)
  % The value of text if it is a number, or sigma or values(j) of captured variables; or else [].
  value = [];
  parts = regexp(text, '^(\w+)\((\w+)\)$', "tokens", "once");
  if regexp(text, '^[\d.]+(e[+-]?\d+)?$')
    value = str2double(text);
  elseif isfield(variables, text)
    value = variables.(text);
  elseif !isempty(parts) && isfield(variables, parts{1}) && isnumeric(variables.(parts{1}))
    value = variables.(parts{1})(read_value(parts{2}, variables));
  end
end

function is_ours = calls_our_code(handle, name)
  % Whether the function called name in handle has the reference code, comments and spaces apart.
  %
  % Octave does not expose how an anonymous function resolves a name. Our kernels raise an error
  % for cell arguments, and its stack shows which file the handle called.
  code.linearKernel = "function sim=linearKernel(x1,x2)\nsim=x1(:)'*x2(:);\nend";
  code.gaussianKernel = ["function sim=gaussianKernel(x1,x2,sigma)\ndifference=x1(:)-x2(:);\n", ...
                         "sim=exp(-(difference'*difference)/(2*sigma^2));\nend"];
  is_ours = false;
  previous_message = lasterr();
  try
    handle({}, {});
  catch failure
    depth = numel(dbstack()) + 1 + strcmp(functions(handle).type, "anonymous");
    if numel(failure.stack) == depth && isfile(failure.stack(1).file)
      is_ours = strcmp(strip_code(fileread(failure.stack(1).file)), strip_code(code.(name)));
    end
  end
  lasterr(previous_message);
end

function text = strip_code(text)
  % text without its whitespace and its comment lines. A block comment's delimiters remain.
  text(text > 127) = "?";  % regexprep rejects invalid UTF-8
  text = regexprep(text, {'(?m)^ *%(?![{}])[^\n]*', '\s'}, "");
end

function D = compute_squared_distances(A, B, sigma)
  % D(i, j) = |A(i, :) - B(j, :)|^2 / sigma^2.
  centre = mean(B, 1);  % an offset would cause cancellation in |a|^2 + |b|^2 - 2 a'b
  P = (A - centre) / sigma;
  Q = (B - centre) / sigma;
  if all(sumsq(Q, 2) < 1e4) && all(isfinite(sumsq(P, 2)))  % its error is then about 1e-12
    D = sumsq(P, 2) + sumsq(Q, 2)' - 2 * multiply_rows(P, Q);
  else
    D = zeros(rows(A), rows(B));
    for j = 1:rows(B)
      D(:, j) = sumsq(A - B(j, :), 2) / sigma ^ 2;
    end
  end
end

function K = multiply_rows(A, B)
  if isequal(A, B)
    K = A * A';  % Octave detects the symmetry, and does half the work
  else
    K = A * B';
  end
end
