function submit()
error('this must never run');
end
