% Not indented, as many scripts are not.
best = 0;
where = 0;
for k = 1:40
score = sin(k / 7) * k;
if score < 0.5
continue;
end
if score > best
best = score;
where = k / 4;
end
end
low = 0; high = 2;
while high - low > 1e-6
middle = (low + high) / 2;
if middle ^ 2 > 2
high = middle;
else
low = middle;
end
end
if low > 1
side = sqrt(low);
else
side = exp(low) / 3;
end
