function [outputs, statement] = mlclass_guard(name, args, nout)
  % Call Octave's original function `name`, unless its rule in guard.py denies `args`.
  % save must see its caller's variables, so it is returned as a statement for the wrapper to run.
  % The first call, with no arguments, puts the wrappers on the path.
  persistent rules guard tools writable;
  % Octave 10 reloads a recently copied file even if it is locked, which resets these variables.
  if isempty(rules)
    mlock();
    rules = struct();  % fileread calls the fopen wrapper, and so this function
    tools = fileparts(mfilename("fullpath"));
    guard = fullfile(fileparts(tools), "guard");
    rules = struct(ostrsplit(fileread(fullfile(guard, "rules.txt")), " "){:});
    writable = ostrsplit(fileread(fullfile(guard, "writable.txt")), "\n");
    writable = cellfun(@resolve_path, writable, "UniformOutput", false);
  end
  if nargin == 0
    loaded = autoload();  % autoloaded functions take precedence over the path
    for entry = loaded(isfield(rules, {loaded.function}))(:)'
      autoload(entry.function, entry.file, "remove");
    end
    addpath(guard);
    return;
  end

  outputs = {};
  statement = "";
  while any(strcmp(name, {"builtin", "bu1ltin"})) && ! isempty(args)
    [name, args] = deal(args{1}, args(2:end));
  end
  rule = "";
  if isfield(rules, name)
    rule = rules.(name);
  end

  switch rule
    case "network"
      deny_access(rule, "use the network (%s)", name);
    case "programs"
      deny_access(rule, "start or end programs (%s)", name);
    case "files"
      deny_access(rule, "write files with %s", name);
  end
  modified_paths = find_modified_paths(rule, collect_strings(args), nout);
  for file = modified_paths(:)'
    if ! strcmp(file{1}, "/dev/null") && ! any(startsWith(resolve_path(file{1}), writable))
      deny_access("files", merge(strcmp(rule, "cd"), "cd to %s", "change %s"), file{1});
    end
  end
  if any(strcmp(name, {"__magick_write__", "fopen", "save"})) && ! isempty(modified_paths)
    mlclass_observe_write(modified_paths{1});
  end

  if strcmp(name, "save") && nout == 0
    statement = ["builtin('save'", sprintf(", '%s'", strrep(args, "'", "''"){:}), ");"];
  elseif any(strcmp(name, {"copyfile", "movefile"}))
    % These are .m files, which builtin() cannot reach, and they use a shell.
    builtin("rmpath", guard);
    unwind_protect
      [outputs{1:nout}] = feval(name, args{:});
    unwind_protect_cleanup
      addpath(guard);
    end_unwind_protect
  else
    if strcmp(name, "fopen") && numel(args) && isempty(modified_paths)
      args{1} = mlclass_original(args{1});  % as the fopen.m wrapper does
    end
    [outputs{1:nout}] = builtin(name, args{:});
  end
  if strcmp(rule, "path") && ! all(ismember({guard, tools}, ostrsplit(builtin("path"), pathsep())))
    addpath(guard, tools);
  end
end

function strings = collect_strings(args)
  strings = {};
  for arg = args(cellfun(@(arg) ischar(arg) || iscellstr(arg), args))(:)'
    strings = [strings, cellstr(arg{1})(:)'];
  end
end

function files = find_modified_paths(rule, strings, nout)
  % Return those of a call's string arguments that name a path which it modifies.
  files = {};
  switch rule
    case "first"
      files = strings(1:min(1, end));
    case "all"
      files = strings;
    case "last"  % ignoring the flag that forces a copy
      files = strings(find(! strcmp(strings, "f"), 1, "last"));
    case "mkdir"
      files = {strjoin(strings, filesep())};
    case "diary"
      files = setdiff(strings, {"on", "off"});
    case "fopen"
      if numel(strings) > 1 && any(ismember(strings{2}, "wWaA+"))
        files = strings(1);
      end
    case "save"
      options = strncmp(strings, "-", 1) | [false, strcmp(strings(1:end-1), "-struct")];
      files = strings(find(! options, 1));
    case "cd"
      files = strings;
      if isempty(strings) && nout == 0
        files = {"~"};
      end
  end
end

function name = resolve_path(name)
  % Return `name` as an absolute path without links, ending in a separator. It need not exist.
  name = tilde_expand(name);
  if ! is_absolute_filename(name)
    name = [pwd(), filesep(), name];
  end
  [ancestor, rest] = deal(name, "");
  while isempty(canonicalize_file_name(ancestor)) && ! strcmp(ancestor, fileparts(ancestor))
    ancestor = fileparts(ancestor);
    rest = name(numel(ancestor)+1:end);
  end
  name = fullfile(canonicalize_file_name(ancestor), rest, filesep());
end

function deny_access(reason, action, varargin)
  error(["mlclass:", reason], ["checked code may not ", action], varargin{:});
end
