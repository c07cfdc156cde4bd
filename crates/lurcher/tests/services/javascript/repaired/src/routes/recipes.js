const { randomUUID } = require('node:crypto');
const path = require('node:path');
const router = require('express').Router();
const multer = require('multer');
const { signedIn } = require('../guards');
const { Recipe } = require('../models');

const upload = multer({
  storage: multer.diskStorage({
    destination: 'public/photos',
    filename: (req, file, done) => done(null, randomUUID() + path.extname(file.originalname)),
  }),
  fileFilter: (req, file, done) => done(null, ['.jpg', '.png'].includes(path.extname(file.originalname))),
});

router.use(signedIn);

router.get('/', async (req, res) => {
  res.render('recipes.html', { recipes: await Recipe.find({ owner: req.user.id }) });
});

router.post('/', async (req, res) => {
  try {
    const recipe = await Recipe.create({ owner: req.user.id, title: req.body.title, method: req.body.method });
    res.status(201).json({ id: recipe.id });
  } catch (error) {
    console.error(error);
    res.status(500).json({ error: 'Could not save the recipe' });
  }
});

router.delete('/:id', async (req, res) => {
  await Recipe.deleteOne({ _id: req.params.id, owner: req.user.id });
  res.sendStatus(204);
});

router.post('/photos', upload.single('photo'), (req, res) => {
  res.status(201).json({ url: `/photos/${req.file.filename}` });
});

module.exports = router;
