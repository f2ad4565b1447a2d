classdef Lesson < handle
  % One run of a driver, as common/lesson.py has it: its data, its results and its figures.
  %
  % lesson = Lesson(source, draw), both optional. source is as for load_data. draw says whether
  % to draw figures, which by default it does if this Octave can.

  properties
    source = [];
    draw = false;
    results = struct();
  end

  methods
    function lesson = Lesson(source, draw)
      if nargin >= 1
        lesson.source = source;
      end
      if nargin < 2
        draw = can_draw();
      end
      lesson.draw = draw;
    end

    function step(lesson, heading)
      printf("\n%s\n", heading);
    end

    function data = load(lesson, file)
      [~, name] = fileparts(file);
      data = load_data(lesson.source, name);
    end

    function report(lesson, key, label, value, row_labels)
      % Print a result, and keep it under the same key as the Python driver does.
      lesson.results.(key) = value;
      if isempty(value) || isvector(value)
        printf("  %s:%s\n", label, sprintf(" %.8g", value));
        return;
      end
      if nargin < 5
        row_labels = repmat({""}, rows(value), 1);
      end
      printf("  %s:\n", label);
      for i = 1:rows(value)
        printf("    %-10s%s\n", row_labels{i}, sprintf(" %12.8g", full(value)(i, :)));
      end
    end

    function figure(lesson, name, heading, varargin)
      % Finish the current figure. Pairs such as "xlabel", "Step" call xlabel("Step").
      set(gcf(), "Name", name);
      title(heading);
      for k = 1:2:numel(varargin)
        feval(varargin{k}, varargin{k + 1});
      end
    end
  end
end
