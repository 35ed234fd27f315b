require('fs').writeFileSync('author.json', JSON.stringify({ name: `Author ${Math.random().toString(36).slice(2)}` }));
