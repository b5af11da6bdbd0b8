"use strict";var $prelude=(()=>{var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var main_exports={};__export(main_exports,{fireTimer:()=>fireTimer,grantProvider:()=>grantProvider,here:()=>here,parseExactly:()=>parseExactly,rejectCall:()=>rejectCall,
report:()=>report,resolveCall:()=>resolveCall,sourceOf:()=>sourceOf,start:()=>start2});var{apply,construct,get,ownKeys}=Reflect;var{create,defineProperty,getOwnPropertyDescriptor,getPrototypeOf,hasOwn,keys}=Object;var{isArray,from:arrayFrom}=Array;
var{parse,rawJSON,stringify}=JSON;var{isFinite,isSafeInteger}=Number;var{ceil,min}=Math;var{asyncIterator,iterator,toPrimitive,toStringTag}=Symbol;var{ArrayBuffer,
BigInt,DataView,Date:Date2,Error:Error2,Map,Promise:Promise2,Proxy:Proxy2,RangeError,RegExp,String:String2,TypeError:TypeError2,Uint8Array:Uint8Array2,Uint32Array}=globalThis;
var global=globalThis;var objectPrototype=Object.prototype;function unbind(method){return Function.prototype.call.bind(method)}var includes=unbind(String2.prototype.
includes);var slice=unbind(String2.prototype.slice);var mapGet=unbind(Map.prototype.get);var mapHas=unbind(Map.prototype.has);var mapSet=unbind(Map.prototype.set);
function table(){return create(null)}function define(owner,name,value,enumerable=false){defineProperty(owner,name,{__proto__:null,value,enumerable,writable:true,
configurable:true})}var host=$host;var modules=$modules;var byName=table();var loaded=table();function load(name){return loaded[name]??=byName[name].run(load,host.callGlobals)}function installGlobal(module,name){defineProperty(
global,name,{configurable:true,enumerable:false,get(){const value=load(module)[name];define(global,name,value);return value},set(value){define(global,name,value)}})}
function installMethod(module,path){const steps=path.split(".");const name=steps.pop();const owner=steps.reduce((object,step)=>object[step],global);const stub={
[name](...args){return apply(load(module)[path],this,args)}};define(owner,name,stub[name])}for(const module of modules){byName[module.name]=module;for(const name of module.
globals)installGlobal(module.name,name);for(const path of module.methods)installMethod(module.name,path)}var{isError}=Error2;var{is}=Object;var nativeStack=getOwnPropertyDescriptor(Error2.prototype,"stack");var getStack=unbind(nativeStack.get);var errorToString=unbind(
Error2.prototype.toString);var weakGet=unbind(WeakMap.prototype.get);var weakSet=unbind(WeakMap.prototype.set);var indexOf=unbind(String2.prototype.indexOf);var origins=new WeakMap;
function here(){return getStack(new Error2)??""}var lastThrow;function noteThrow(value){if(!isError(value))lastThrow={value,stack:here()}}function stackOf(error){
if(lastThrow&&is(lastThrow.value,error))return lastThrow.stack;if(typeof error!=="object"||error===null)return"";const stack=weakGet(origins,error)?.stack??getStack(
error);return typeof stack==="string"?stack:""}function blame(error,stack,reason="runtime"){if(typeof error==="object"&&error!==null)weakSet(origins,error,{stack,
reason});return error}function refusal(text,stack){const colon=indexOf(text,":");return blame(new Error2(slice(text,colon+1)),stack,slice(text,0,colon))}var maxCauses=4;
function describe(thrown,depth){if(typeof thrown==="string")return thrown;if(!(thrown instanceof Error2))return load("format").formatLog([thrown]);const message=String2(
thrown.message);let text=thrown.name==="Error"&&message!==""?message:errorToString(thrown);const names=keys(thrown);let details;for(let i=0;i<names.length;i++){
if(!includes(" name message stack cause ",` ${names[i]} `))define(details??={},names[i],thrown[names[i]],true)}if(details)text+=" "+describe(details,depth);if(depth===
maxCauses)return text;const{rest}=thrown;if(rest!==void 0&&weakGet(origins,thrown))text+="\nerror.rest: "+describe(rest,maxCauses);if(thrown.cause!==void 0)text+=
"\nCaused by: "+describe(thrown.cause,depth+1);if(thrown.name==="AggregateError"){const{errors}=thrown;for(let i=0;i<errors.length&&i<maxCauses;i++)text+="\nCaus\
ed by: "+describe(errors[i],maxCauses)}return text}function report(thrown){let message;try{message=describe(thrown,0)}catch{message="The program threw a value t\
hat cannot be shown."}host.fail(weakGet(origins,thrown)?.reason??"runtime",message,stackOf(thrown))}Error2.stackTraceLimit=16;define(Error2,"stackTraceLimit",10);
define(Error2,"prepareStackTrace",void 0);define(Error2,"captureStackTrace",function captureStackTrace(target){if(!(target instanceof Error2))define(target,"sta\
ck",errorToString(target)+host.mapStack(here()))});defineProperty(Error2.prototype,"stack",{configurable:true,get(){return errorToString(this)+host.mapStack(stackOf(
this))},set(value){define(this,"stack",value)}});var maxDelayMS=2**31-1;var byID=table();var byHandle=table();function arm(timer){const id=host.setTimer(timer.delayMS);if(typeof id==="string")throw refusal(id,
here());timer.id=id;timer.handle||=id;byID[id]=byHandle[timer.handle]=timer}function start(callback,delay,args,repeats){if(typeof callback!=="function"){throw new TypeError2(
"A timer takes a function first. To wait, write: await new Promise((resolve) => setTimeout(resolve, ms))")}const wanted=+delay;const delayMS=wanted>0?min(ceil(wanted),
maxDelayMS):+repeats;const timer={handle:0,id:0,callback,args,delayMS,repeats};arm(timer);return timer.handle}function clear(handle){const timer=typeof handle===
"number"||typeof handle==="string"?byHandle[handle]:void 0;if(!timer)return;host.clearTimer(timer.id);delete byID[timer.id];delete byHandle[timer.handle]}function fireTimer(id){
const timer=byID[id];delete byID[id];delete byHandle[timer.handle];if(timer.repeats)arm(timer);apply(timer.callback,void 0,timer.args)}define(global,"setTimeout",
function setTimeout(callback,delay,...args){return start(callback,delay,args,false)});define(global,"setInterval",function setInterval(callback,delay,...args){return start(
callback,delay,args,true)});define(global,"setImmediate",function setImmediate(callback,...args){return start(callback,0,args,false)});for(const name of["clearT\
imeout","clearInterval","clearImmediate"])define(global,name,clear);var dateNow=Date.now;var now=global.performance.now.bind(global.performance);var elapsedMS=now;
define(global,"performance",{now,get timeOrigin(){return dateNow()-now()}});var replaceAll=unbind(String2.prototype.replaceAll);function format(args){if(args.length===1&&typeof args[0]==="string")return args[0];let line="";for(let i=0;i<
args.length;i++){const arg=args[i];const plain=typeof arg==="string"?i>0||!includes(arg,"%"):typeof arg==="number"?arg!==0||1/arg>0:typeof arg==="boolean"||arg===
null||arg===void 0;if(!plain)return load("format").formatLog(args);line+=i>0?" "+arg:arg}return line}var indent="";function write(text){host.log(indent?indent+replaceAll(
text,"\n","\n"+indent):text)}function log(...args){write(format(args))}function group(...args){if(args.length>0)write(format(args));indent+="  "}var counts=table();
var starts=table();function timeLog(label="default",...args){if(!(label in starts))return write(`No such label '${label}' for console.time()`);write(`${label}: ${elapsedMS()-
starts[label]}ms${args.length>0?" "+format(args):""}`)}define(global,"print",log);define(global,"console",{log,info:log,warn:log,error:log,debug:log,trace:log,dirxml:log,
dir:value=>log(value),table:(data,columns)=>write(load("format").formatTable(data,columns)),assert(holds,...args){if(!holds)write(args.length>0?"Assertion faile\
d: "+format(args):"Assertion failed")},group,groupCollapsed:group,groupEnd(){indent=slice(indent,2)},count:(label="default")=>write(`${label}: ${counts[label]=(counts[label]??
0)+1}`),countReset(label="default"){delete counts[label]},time(label="default"){starts[label]??=elapsedMS()},timeLog,timeEnd(label="default"){timeLog(label);delete starts[label]},
clear(){}});var getTime=unbind(Date2.prototype.getTime);var isObject=value=>typeof value==="function"||typeof value==="object"&&value!==null;function parse2(text){return+host.
callGlobals("date",`${text}`)}function primitiveOf(object){try{return getTime(object)}catch{}const convert2=object[toPrimitive];let value=convert2==null?typeof object.
valueOf==="function"?object.valueOf():object:apply(convert2,object,["default"]);if(convert2==null&&isObject(value))value=object.toString();if(isObject(value))throw new TypeError2(
"The argument of new Date cannot be turned into a number or a string.");return value}var reading=new Proxy2(Date2,{__proto__:null,construct(_,args,target){if(args.
length===1){const value=isObject(args[0])?primitiveOf(args[0]):args[0];args[0]=typeof value==="string"?parse2(value):value}return construct(Date2,args,target===
reading?Date2:target)}});define(Date2,"parse",parse2);define(Date2.prototype,"constructor",reading);define(global,"Date",reading);var read=table();function lookUp(key){return typeof key==="string"?read[key]??=host.payload(key):void 0}function readOnly(){throw new TypeError2("π cannot be ch\
anged.")}var handler={__proto__:null,get(_,key){const value=lookUp(key);if(value!==void 0||typeof key==="symbol"||key==="then"||key==="toJSON")return value;if(key in
objectPrototype)return objectPrototype[key];const given=host.payloadKeys();throw new Error2(`There is no payload "${key}". ${given==="[]"?"No payloads were give\
n.":`The keys given are ${given}.`}`)},has:(_,key)=>lookUp(key)!==void 0,ownKeys:()=>parse(host.payloadKeys()),getOwnPropertyDescriptor(_,key){const value=lookUp(
key);return value===void 0?void 0:{value,enumerable:true,configurable:true}},set:readOnly,defineProperty:readOnly,deleteProperty:readOnly,preventExtensions:readOnly};
define(global,"π",new Proxy2({},handler));var{isView}=ArrayBuffer;var{Float16Array,Float32Array,Float64Array}=globalThis;var setBytes=unbind(Uint8Array2.prototype.set);var batchWords=128;var words;var used=batchWords;
define(Math,"random",function random(){if(used===batchWords){words=new Uint32Array(host.random(batchWords*4));used=0}return((words[used++]>>>5)*2**26+(words[used++]>>>
6))/2**53});var maxRandomBytes=65536;var hex="0123456789abcdef";define(global,"crypto",{getRandomValues(array){const holdsFloats=array instanceof Float16Array||
array instanceof Float32Array||array instanceof Float64Array;if(!isView(array)||array instanceof DataView||holdsFloats){throw new TypeError2("crypto.getRandomVa\
lues takes an array of integers, such as a Uint8Array.")}const{buffer,byteOffset,byteLength}=array;if(byteLength>maxRandomBytes)throw new RangeError(`crypto.get\
RandomValues fills at most ${maxRandomBytes} bytes at a time.`);setBytes(new Uint8Array2(buffer,byteOffset,byteLength),new Uint8Array2(host.random(byteLength)));
return array},randomUUID(){const bytes=new Uint8Array2(host.random(16));bytes[6]=bytes[6]&15|64;bytes[8]=bytes[8]&63|128;let uuid="";for(let i=0;i<16;i++){if(i===
4||i===6||i===8||i===10)uuid+="-";uuid+=hex[bytes[i]>>4]+hex[bytes[i]&15]}return uuid},get subtle(){return load("subtle").subtle}});var trim=unbind(String2.prototype.trim);var stringOf=String2.prototype.valueOf;var checksLeft=8;function holdsJSON(receiver){try{const text=trim(apply(stringOf,
receiver,[]));const ends=text.length<2?"":text[0]+text[text.length-1];if(ends!=="{}"&&ends!=="[]")return false;checksLeft--;parse(text);return true}catch{return false}}
var lookout=new Proxy2({},{__proto__:null,get(_,key,text){if(key in objectPrototype)return get(objectPrototype,key,text);const isName=typeof key==="string"&&`${+key}`!==
key&&key!=="then"&&key!=="toJSON";if(checksLeft>0&&isName&&holdsJSON(text)){checksLeft=0;host.warn(`A string has no "${key}", but this one holds JSON. Is a JSON\
.parse missing?`,here())}return void 0}});Object.setPrototypeOf(String2.prototype,lookout);var lastMatch=create(null);lastMatch.configurable=true;lastMatch.get=
()=>{throw new TypeError2("RegExp.$1 and its like are not available. Use the array that text.match(pattern) or pattern.exec(text) returns.")};lastMatch.set=()=>{};
for(const name of"$1 $2 $3 $4 $5 $6 $7 $8 $9 $_ $& $+ $` $' input lastMatch lastParen leftContext rightContext".split(" ")){defineProperty(RegExp,name,lastMatch)}var warned=false;var expected=false;function expectingPromises(work){expected=true;try{return work()}finally{expected=false}}function refuseConversion(){throw new TypeError2(
"A promise was used as text or as a number. Await it first.")}var lookout2=new Proxy2({},{__proto__:null,get(_,key,promise){if(key===toPrimitive)return refuseConversion;
if(key in objectPrototype)return get(objectPrototype,key,promise);if(!warned&&!expected&&(typeof key==="string"||key===iterator)){warned=true;const use=key===iterator?
"was used as a list":key==="toJSON"?"was turned into JSON":`has no "${String2(key)}"`;host.warn(`A promise ${use}. Is an await missing?`,here())}return void 0}});
Object.setPrototypeOf(Promise2.prototype,lookout2);var toNumber=Number;var{WeakMap:WeakMap2,WeakSet:WeakSet2,WeakRef}=globalThis;function fromError(error){const plain=table();plain.name=error.name;plain.message=
error.message;const names=keys(error);for(let i=0;i<names.length;i++)plain[names[i]]=error[names[i]];if(error.cause!==void 0)plain.cause=error.cause;if(error.name===
"AggregateError")plain.errors=error.errors;return plain}function fromMap(map){const pairs=arrayFrom(map);const plain=table();for(let i=0;i<pairs.length;i++){const key=pairs[i][0];
if(typeof key!=="string")return pairs;plain[key]=pairs[i][1]}return plain}function convert(value){if(value instanceof Map)return fromMap(value);if(value instanceof
Error2)return fromError(value);if(value instanceof RegExp)return String2(value);if(value instanceof ArrayBuffer)return arrayFrom(new Uint8Array2(value));if(value instanceof
DataView)return arrayFrom(new Uint8Array2(value.buffer,value.byteOffset,value.byteLength));if(value instanceof WeakMap2||value instanceof WeakSet2||value instanceof
WeakRef){throw new TypeError2(`the contents of a ${value[toStringTag]} cannot be listed`)}if(asyncIterator in value&&keys(value).length===0){throw new TypeError2(
"it holds an async iterator; collect that with await Array.fromAsync(…)")}const listsItself=typeof value[iterator]==="function"&&(toStringTag in value||keys(value).
length===0);return listsItself?arrayFrom(value):value}var Converter=class{converted;replace(value){if(typeof value!=="object"||value===null||isArray(value))return value;
const prototype=getPrototypeOf(value);if(prototype===objectPrototype||prototype===null)return value;this.converted??=new Map;if(!mapHas(this.converted,value))mapSet(
this.converted,value,convert(value));return mapGet(this.converted,value)}};function explain(what,error){if(error instanceof Error2)define(error,"message",`${what}\
 cannot be turned into JSON: ${error.message}`);return error}var subject=key=>key?`"${key}"`:"it";var maxDepth=1e3;var maxSafe=Number.MAX_SAFE_INTEGER;function argumentsJSON(name,args,stack){
if(args===void 0)return"{}";const converter=new Converter;const path=table();let depth=0;let refused;const refuse=text=>{throw refused=refusal(text,stack)};const replace=function(key,value){
if(typeof value==="number"&&!isFinite(value))throw new TypeError2(`${subject(key)} is ${value}`);if(value===null&&this[key]instanceof Date2)throw new TypeError2(
`${subject(key)} is an invalid Date`);if(typeof value==="object"&&value!==null){if(value instanceof Promise2)throw new TypeError2(`${subject(key)} is a promise;\
 await it first`);while(depth>0&&path[depth-1]!==this)depth--;if(depth===maxDepth)refuse(`limit:The arguments of ${name} are nested more than ${maxDepth} levels\
 deep. Send a flatter value.`);return path[depth++]=converter.replace(value)}if(typeof value==="number"&&(value>maxSafe||value<-maxSafe)){const reason=host.checkNumber(
name,`${value}`);if(reason!==void 0)refuse("runtime:"+reason)}return typeof value==="bigint"?rawJSON(`${value}`):value};let json;try{json=expectingPromises(()=>stringify(
args,replace))}catch(error){throw refused&&error===refused?error:blame(explain(`The argument of ${name}`,error),stack)}if(json?.[0]==="{")return json;const kind=args===
null?"null":json?.[0]==="["?"an array":json?.[0]==='"'?"a string":`a ${typeof args}`;throw blame(new TypeError2(`${name} takes one object of named arguments, as\
 in ({ key: value }), but got ${kind}.`),stack)}var maxPromiseDepth=100;function readsAsJson(result){return typeof result==="object"||typeof result==="number"||
typeof result==="boolean"}async function resultText(result){if(result===void 0||typeof result==="string")return result;if(typeof result==="bigint"||typeof result===
"symbol")return String2(result);if(typeof result==="function")return`[Function: ${result.name||"anonymous"}]`;const converter=new Converter;let settled;for(let depth=0;depth<=
maxPromiseDepth;depth++){const waiting=table();let count=0;let json;const replace=(key,value)=>{if(value instanceof Promise2){if(!settled||!mapHas(settled,value)){
waiting[count++]=value;return null}value=mapGet(settled,value);if(typeof value?.toJSON==="function")value=value.toJSON(key)}if(typeof value==="bigint")return isSafeInteger(
toNumber(value))?toNumber(value):String2(value);return typeof value==="object"?converter.replace(value):value};try{json=expectingPromises(()=>stringify(result,replace,
2))}catch(error){throw explain("The return value",error)}if(count===0)return json;settled??=new Map;for(let i=0;i<count;i++)mapSet(settled,waiting[i],await waiting[i])}
throw new TypeError2(`The return value holds promises more than ${maxPromiseDepth} deep. Await them before returning.`)}var minDigits=16;function keepDigits(_,value,context){if(typeof value!=="number"||isSafeInteger(value))return value;const source=context.source;return includes(
source,".")||includes(source,"e")||includes(source,"E")?value:BigInt(source)}function parseExactly(text){return parse(String2(text),keepDigits)}var noticing={parse(source,reviver){
const text=`${source}`;const value=parse(text,reviver);if(text.length>=minDigits&&!(typeof reviver==="function"&&reviver.length>2)){const warning=host.noteParsed(
text);if(warning!==void 0)host.warn(warning,here())}return value}};define(JSON,"parse",noticing.parse);var pending=table();var isGranted=(send,name)=>(send===host.callTool?host.hasTool:host.hasAction)(name);function optionBits(options){if(typeof options!=="object"||
options===null)return 0;return(options.exact===true?1:0)|(options.whole===true?2:0)}function call(send,name,args,options,stack){return new Promise2((resolve,reject)=>{
const waiting={resolve,reject,stack};const json=typeof args==="object"||isGranted(send,name)?argumentsJSON(name,args,stack):"{}";const number=send(name,json,stack,
optionBits(options));if(typeof number==="string")throw refusal(number,stack);pending[number]=waiting})}function take(number){const waiting=pending[number];delete pending[number];
return waiting}function resolveCall(number,value){take(number).resolve(value)}function rejectCall(number,message,rest){const{reject,stack}=take(number);const error=new Error2(
message);if(rest!==void 0)define(error,"rest",rest);reject(blame(error,stack))}var probed=table();for(const name of[...ownKeys(objectPrototype),"then","toJSON"])
probed[name]=true;function namespace(label,prefix,send,has,names){const made=table();const member=name=>made[name]??=(args,options=void 0)=>call(send,prefix+name,
args,options,name+"\0"+here());const granted=name=>typeof name==="string"&&has(prefix+name);const readOnly2=()=>{throw new TypeError2(`${label} cannot be change\
d.`)};return new Proxy2(table(),{__proto__:null,get(_,name){if(typeof name==="symbol")return name===toPrimitive?()=>`[${label}]`:void 0;return probed[name]&&!granted(
name)?void 0:member(name)},has:(_,name)=>granted(name),ownKeys:()=>parse(names()),getOwnPropertyDescriptor:(_,name)=>granted(name)?{value:member(name),enumerable:true,
configurable:true}:void 0,set:readOnly2,defineProperty:readOnly2,deleteProperty:readOnly2,preventExtensions:readOnly2})}function grantProvider(name){define(global,
name,namespace(name,name+".",host.callAction,host.hasAction,()=>host.actionNames(name)))}define(global,"tools",namespace("tools","",host.callTool,host.hasTool,host.
toolNames));var duration=ms=>ms===void 0||typeof ms==="number"&&ms-ms===0?ms:"invalid";define(global,"fabric",{sleep:ms=>call(host.callAction,"fabric.sleep",{ms:duration(
ms)},void 0,"sleep\0"+here()),waitFor(name,options){const timeoutMs=options===void 0||typeof options==="object"?duration(options?.timeoutMs):"invalid";return call(
host.callAction,"fabric.waitFor",{name,timeoutMs},void 0,"waitFor\0"+here())},parseJSON:parseExactly,tools:{call(request,options){const ref=request?.ref;if(typeof ref===
"string")return call(host.callAction,ref,request.args,options,"call\0"+here());return new Promise2((_,reject)=>reject(new TypeError2('fabric.tools.call takes { \
ref: "<provider>.<action>", args }.')))}}});var maxMatches=1<<30;define(global,"searchTools",function searchTools(query,limit=8){if(typeof query!=="string"||typeof limit!==
"number"||!(limit>=0)){throw new TypeError2('searchTools takes words and an optional count, as in searchTools("read file", 8).')}return parse(host.search(query,
min(limit,maxMatches)))});define(global,"describeTool",function describeTool(name){if(typeof name!=="string")throw new TypeError2(`describeTool takes a tool's n\
ame, but got ${typeof name}.`);return host.describe(name)});var nativeSource=unbind(Function.prototype.toString);var replaceAll2=unbind(String.prototype.replaceAll);function sourceOf(value){return typeof value==="functio\
n"?nativeSource(value):""}defineProperty(Number.prototype,"$thrown",{set:noteThrow});var unmarking={toString(){return replaceAll2(replaceAll2(nativeSource(this),
"/**/NaN.$thrown=",""),"/**/NaN?0:","")}};define(Function.prototype,"toString",unmarking.toString);async function start2(program){try{const result=await program();host.returned(await resultText(result),readsAsJson(result)?1:0)}catch(thrown){report(thrown)}}return __toCommonJS(main_exports);})();
