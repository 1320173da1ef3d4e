// Tests the Node driver against the server on the port in the first argument.
'use strict';
const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const { Client, concurrent, types } = require('cassandra-driver');

const password = process.env.EBB_PASSWORD;
const client = new Client({
  contactPoints: [`127.0.0.1:${process.argv[2]}`],
  localDataCenter: 'datacenter1',
  keyspace: 'shop',
  ...(password && { credentials: { username: 'tester', password } }),
});
const executePrepared = (cql, values) => client.execute(cql, values, { prepare: true });
const selectUser = async (id) => (await executePrepared('SELECT * FROM users WHERE id = :id', { id })).first();

async function main() {
  await client.connect();
  assert.equal(client.controlConnection.protocolVersion, 4);

  const events = await client.metadata.getTable('shop', 'events');
  assert.deepEqual([events.partitionKeys[0].name, events.clusteringKeys[0].name, events.clusteringOrder], ['user', 'seq', ['DESC']]);
  assert.equal((await client.metadata.getTable('shop', 'users')).indexes[0].name, 'users_by_name');
  assert.deepEqual((await client.metadata.getUdt('shop', 'address')).fields.map((f) => f.name), ['street', 'zip']);

  const insert = 'INSERT INTO users (id, name, home, tags, scores, pause, taste) VALUES (?, ?, ?, ?, ?, ?, ?)';
  const home = { street: 'Elm', zip: 7 };
  await executePrepared(insert, [1, 'Ada', home, ['a', 'b'], { go: 3 }, types.Duration.fromString('1h30m'), new Float32Array([1, 2, 3])]);
  await executePrepared(insert, [1, types.unset, types.unset, null, types.unset, types.unset, types.unset]);
  const ada = await selectUser(1);
  assert.deepEqual([ada.name, ada.home, ada.tags, ada.scores, String(ada.pause), [...ada.taste]], ['Ada', home, null, { go: 3 }, '1h30m', [1, 2, 3]]);
  assert.equal((await client.execute('SELECT id FROM users WHERE name = :name', { name: 'Ada' })).first().id, 1);

  const insertIfNotExists = async (name) => (await executePrepared('INSERT INTO users (id, name) VALUES (2, ?) IF NOT EXISTS', [name])).wasApplied();
  assert.deepEqual([await insertIfNotExists('Bob'), await insertIfNotExists('Eve')], [true, false]);

  const insertEvent = 'INSERT INTO events (user, seq, body) VALUES (?, ?, ?)';
  await concurrent.executeConcurrent(client, insertEvent, Array.from({ length: 6000 }, (_, seq) => [1, seq, `event ${seq}`]));
  let expectedSeq = 5999;
  for await (const row of await executePrepared('SELECT * FROM events WHERE user = 1')) assert.equal(row.seq, expectedSeq--);
  assert.equal(expectedSeq, -1);
  const large = randomBytes(300000).toString('hex');
  await client.batch([{ query: insertEvent, params: [2, 0, large] }, { query: insertEvent, params: [2, 1, null] }], { prepare: true });
  assert.deepEqual((await executePrepared('SELECT body FROM events WHERE user = 2')).rows.map((r) => r.body), [null, large]);
  await executePrepared("UPDATE visits SET n = n + 2 WHERE page = 'home'");
  assert.equal((await executePrepared('SELECT n FROM visits')).first().n.toNumber(), 2);

  await executePrepared("UPDATE users USING TTL 60 SET otp = '4711' WHERE id = 1");
  assert.equal((await selectUser(1)).otp, '4711');
  await client.execute('ADVANCE 60s');
  assert.equal((await selectUser(1)).otp, null);

  await client.execute('ALTER TABLE users ADD age int');
  await executePrepared('UPDATE users SET age = 36 WHERE id = 1');
  const altered = await selectUser(1);
  assert.deepEqual([altered.age, altered.name], [36, 'Ada']);
  assert.ok((await client.metadata.getTable('shop', 'users')).columnsByName.age);

  const codes = types.responseErrorCodes;
  await assert.rejects(client.execute('SELEC 1'), { code: codes.syntaxError });
  await assert.rejects(client.execute('SELECT * FROM nowhere'), { code: codes.invalid });
  await assert.rejects(client.execute('CREATE TABLE users (id int PRIMARY KEY)'), { code: codes.alreadyExists });
}

main().finally(() => client.shutdown());
