function result = mlclass_keep_ans(names)
  % Given the caller's variable `names`, save its `ans`. Without them, restore that.
  persistent saved;
  result = false;
  if nargin
    saved = {};
    if any(strcmp(names, "ans"))
      saved = {evalin("caller", "ans")};
    end
  elseif isempty(saved)
    evalin("caller", 'builtin("clear", "ans");');
  else
    assignin("caller", "ans", saved{1});
  end
end
