function reply = mlclass_batch(request)
  % Call one function on every case of `request`. runner.py builds it and decodes `reply`.
  % The user's directories are on the path only while their code runs. Meanwhile every call
  % here goes through builtin(), since a user's file such as length.m would shadow the original.
  mlock();
  kinds = ostrsplit(request.kinds, " ");
  files = mlclass_unpack(request.files, kinds);
  [name, copies, originals] = files{1:3};
  % For mlclass_original. The environment is the one store that survives `clear all`.
  setenv("MLCLASS_COPIES", sprintf("%s\n", copies{:}));
  setenv("MLCLASS_ORIGINALS", sprintf("%s\n", originals{:}));
  setenv("MLCLASS_KINDS", request.kinds);  % for mlclass_exchange
  counts = request.counts;
  [outputs, errors] = deal(cell(numel(counts), 1));
  [start_directory, start_path, warnings] = deal(pwd(), builtin("path"), warning());

  warning("off", "Octave:shadowed-function");
  addpath(copies{:});
  full_path = builtin("path");
  unwind_protect
    builtin("clear", "-functions");  % Octave caches parsed functions, even after an edit
    values = mlclass_unpack(request.arguments, kinds);
    setup = mlclass_unpack(request.setup, kinds);
    [code, is_script] = mlclass_build_call(name, request.nout);
    offset = 0;
    case_directory = copies{1};
    for k = 1:builtin("numel", counts)
      if ! builtin("strcmp", builtin("pwd"), case_directory)
        builtin("cd", copies{1});
      end
      builtin("fprintf", "\n%s\n", request.separator);
      builtin("fflush", 1);
      try
        if ! builtin("isempty", setup)
          teardown = setup{1}(k);
          case_directory = builtin("pwd");
        end
        if is_script
          mlclass_run_script(name, counts(k) + (request.nout > 0));
        else
          outputs{k} = mlclass_call(code, values(offset + (1:counts(k))));
        end
      catch failure
        errors{k} = failure;
      end
      teardown = [];
      offset += counts(k);
      if builtin("isempty", builtin("strfind", builtin("path"), copies{1}))
        builtin("path", full_path);  % after restoredefaultpath
      end
    end
  unwind_protect_cleanup
    builtin("cd", start_directory);
    mlclass_restore_path(start_path);
    builtin("clear", "-functions");
    builtin("clear", "-global");
    evalin("base", "clear -variables");
    fclose("all");
    format();
    warning("on", "all");
    warning(warnings);
  end_unwind_protect

  failed = find(! cellfun("isempty", errors));
  reply.errors = mlclass_pack(cellfun(@(failure) mlclass_format_error(failure, copies), ...
                                      errors(failed), "UniformOutput", false), kinds);
  reply.identifiers = mlclass_pack(cellfun(@(failure) failure.identifier, errors(failed), ...
                                           "UniformOutput", false), kinds);
  reply.failed = failed;
  reply.counts = cellfun("numel", outputs);
  [reply.outputs, unsupported] = mlclass_pack(vertcat(cell(0, 1), outputs{:}), kinds);
  reply.unsupported_indices = find(! cellfun("isempty", unsupported));
  reply.unsupported = mlclass_pack(unsupported(reply.unsupported_indices), kinds);
  reply.token = request.token;
end

function mlclass_restore_path(start_path)
  % Make `start_path` the path. Setting it reloads every directory, so first remove the new ones.
  entries = mlclass_split_path(builtin("path"));
  is_old = builtin("lookup", builtin("sort", mlclass_split_path(start_path)), entries, "b");
  if ! builtin("all", is_old)
    builtin("rmpath", entries{! is_old});
  end
  if ! builtin("strcmp", builtin("path"), start_path)
    builtin("path", start_path);
  end
end

function entries = mlclass_split_path(text)
  % Return the directories of the path `text`, as a row.
  separators = builtin("find", text == builtin("pathsep"));
  entries = builtin("cellslices", text, [1, separators + 1], ...
                    [separators - 1, builtin("numel", text)], 2);
end

function [code, is_script] = mlclass_build_call(name, nout)
  % Return the statement that calls `name`. Each output gets its own variable, because
  % Octave 10 assigns an unset output to [out{1:n}] as a value that cannot be saved.
  is_script = 0;
  try
    declared = builtin("nargout", name);
  catch failure  % a syntax error is raised again by each case
    is_script = builtin("regexp", failure.message, "user-defined script", "once");
    declared = 0;
  end
  if nout < 0
    nout = declared;
  end
  if nout < 0  % varargout counts as one
    nout = -nout - (nout < -1);
  end
  code = [name, "(mlclass_arguments{:});"];
  if nout > 0
    names = builtin("sprintf", "mlclass_%d ", 1:nout);
    code = ["[", names, "] = ", code, " mlclass_outputs = {", names, "}';"];
  end
end

function mlclass_outputs = mlclass_call(mlclass_code, mlclass_arguments)
  mlclass_outputs = {};
  builtin("eval", mlclass_code);
end

function mlclass_run_script(mlclass_name, mlclass_has_values)
  if mlclass_has_values
    builtin("error", "%s.m is a script, not a function: it has no arguments or outputs", ...
            mlclass_name);
  end
  builtin("eval", [mlclass_name, ";"]);
end

function text = mlclass_format_error(failure, copies)
  % Return the message of `failure`, and its innermost stack frame in the directories `copies`.
  text = strtrim(failure.message);
  for frame = failure.stack(:)'
    if frame.line > 0 && any(startsWith(frame.file, copies))
      text = sprintf("%s (%s:%d)", text, frame.file, frame.line);
      return;
    end
  end
end
